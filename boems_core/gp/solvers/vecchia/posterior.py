"""The posterior of a large table: the function from the rows around each point, and its parts from an overview."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.gp.solvers.posterior import Posterior
from boems_core.gp.solvers.vecchia.cells import Cell, cells_of, nearest, places_of, shuffled
from boems_core.gp.solvers.vecchia.entries import BlockPairs, Ruler, entries_of
from boems_core.gp.solvers.vecchia.likelihood import VecchiaPoint
from boems_core.kernels.tree import Kernel

_STRIP = 16  # rows of a matrix, whose entries fit a processor's cache
_CELL_SHARE, _OVERVIEW_SHARE = 0.5, 0.1
_CHECKED_CELLS = 6


class VecchiaPosterior(Posterior):
    """No matrix has more than `reach` rows, and with no more rows than that it is exact.

    `latent` of the whole tree rests on every row. Whatever compares distant points, or splits the function into parts,
    needs one consistent function, and rests on a random `reach` rows.
    """

    def __init__(
        self,
        tree: Kernel,
        variances: Floats,
        rows: Rows,
        rulers: list[Ruler],
        reach: int,
        point: Callable[[], VecchiaPoint],
    ) -> None:
        super().__init__(tree, variances, rows)
        self._rulers, self._reach, self._point = rulers, reach, cache(point)
        self._rounded = replace(rows, x=self._on_rulers(rows.x))
        self._sample, self._is_exact = np.sort(shuffled(len(rows))[:reach]), len(rows) <= reach
        self._places, self._checks = places_of(rows.x, rows), dict[int, tuple[Indices, Floats, Floats]]()

    def _on_rulers(self, x: Floats) -> Floats:
        """New points are rounded as the rows are, or a label or a very rough kernel would tell equal values apart."""
        return np.column_stack([ruler.rounded(values) for ruler, values in zip(self._rulers, x.T, strict=True)])

    def _given(self, chosen: Indices) -> DensePosterior:
        layout, matrix = Layout(self.tree), np.zeros((len(chosen), len(chosen)))
        entries = entries_of(layout, layout.theta(1.0), self._rulers, self._rounded.x)

        def strip(left: Indices, right: Indices) -> Floats:
            places = cache(lambda dim: 1 * (left != right) if dim is None else self._rulers[dim].between(left, right))
            return entries(BlockPairs(partial(np.take, indices=left), partial(np.take, indices=right), places))[0]

        for start in range(0, len(chosen), _STRIP):
            matrix[start : start + _STRIP, start:] = strip(chosen[start : start + _STRIP, None], chosen[start:])
        return DensePosterior(self.tree, self.variances[chosen], self._rounded.take(chosen), matrix)

    @cached_property
    def _overview(self) -> DensePosterior:
        return self._given(self._sample)

    @cached_property
    def _cells(self) -> list[Cell]:
        return list(cells_of(self._places, shuffled(len(self.rows)), round(_CELL_SHARE * self._reach)))

    def _around(self, number: int) -> DensePosterior:
        """A cell's rows come last, after a thin overview and their neighbours."""
        cell, every = self._cells[number], shuffled(len(self.rows))
        overview, rest = np.split(every[~np.isin(every, cell.rows)], [round(_OVERVIEW_SHARE * self._reach)])
        near = nearest(self._places, rest, cell, self._reach - len(overview) - len(cell.rows))
        found = self._given(np.concatenate([overview, near, cell.rows]))
        if number in self._checked_cells and number not in self._checks:
            self._checks[number] = (cell.rows, *found.last_left_out(len(cell.rows)))
        return found

    @property
    def _checked_cells(self) -> list[int]:
        count = min(len(self._cells), _CHECKED_CELLS)
        return [(2 * i + 1) * len(self._cells) // (2 * count) for i in range(count)]

    @property
    def spot_checks(self) -> tuple[Indices, Floats, Floats]:
        if self._is_exact:
            return super().spot_checks
        for number in set(self._checked_cells) - set(self._checks):
            self._around(number)
        rows, mean, variance = map(np.concatenate, zip(*map(self._checks.get, self._checked_cells), strict=True))
        return rows, mean, variance

    def latent(self, x: Floats, part: Kernel | None = None) -> tuple[Floats, Floats]:
        if part or self._is_exact:
            return self._overview.latent(self._on_rulers(x), part)
        asked, (mean, variance) = places_of(x, self.rows), np.full((2, len(x)), np.nan)
        for number, cell in enumerate(self._cells):
            if len(inside := cell.holds(asked)):
                mean[inside], variance[inside] = self._around(number).latent(self._on_rulers(x[inside]))
        return mean, variance

    def solve(self, columns: Floats) -> Floats:
        """As if the rows outside the overview had an infinite noise."""
        solved = np.zeros(columns.shape)
        solved[self._sample] = self._overview.solve(columns[self._sample])
        return solved

    def mean(self, x: Floats, part: Kernel | None = None) -> Floats:
        return self._overview.mean(self._on_rulers(x), part)

    def joint(self, x: Floats) -> tuple[Floats, Floats]:
        return self._overview.joint(self._on_rulers(x))

    def averages(self, groups: list[Floats]) -> tuple[Floats, Floats]:
        return self._overview.averages(list(map(self._on_rulers, groups)))

    def over_rows(self, part: Kernel) -> tuple[Floats, Floats]:
        vectors = np.column_stack([self._overview._weights, np.full(len(self._sample), 1 / len(self._sample))])
        means, with_average = self._overview._times(part, self._rounded.x, vectors).T
        return means, with_average

    def centred(self, x: Floats, part: Kernel, with_average: Floats) -> tuple[Floats, Floats]:
        return self._overview.centred(self._on_rulers(x), part, with_average[self._sample])

    @cached_property
    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self._overview.leave_one_out if self._is_exact else self._point().leave_one_out()

    def _precisions(self) -> Floats:
        return 1 / self.leave_one_out[1]

    def _log_determinant(self) -> float:
        return self._point().log_determinant

    @property
    def likelihood_terms(self) -> tuple[float, float, float]:
        if self._is_exact:
            return self._overview.likelihood_terms
        return -0.5 * self._point().misfit, -0.5 * self._log_determinant(), -0.5 * len(self.rows) * np.log(2 * np.pi)

    def _innovations(self) -> Floats:
        return self._overview.innovations if self._is_exact else self._point().innovations()[1]

    def rolling_errors(self, horizon: int) -> Iterator[tuple[Floats, Floats]]:
        return self._overview.rolling_errors(horizon)
