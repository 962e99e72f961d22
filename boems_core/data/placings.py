"""The levels of a table's category on a line, where those that act alike lie close. Grades find their order so."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.warps import warp_for

_SWEEPS = 12
_FEWEST_LEVELS = 4
# A position is fitted to its rows' targets. These keep what it learns of their noise small.
_ROWS_FOR_A_LEVEL = 20
_CLEAR = 4.0  # the variance between the levels, over that which noise would give
_APART = 1 / 2_000  # of their range, so that no two levels pass for one where a solver rounds


@dataclass(frozen=True)
class Placing:
    dim: int
    positions: tuple[float, ...]
    """For each level, in about standard deviations over the rows."""
    is_clear: bool = False
    """Whether they are given, or the rows pin them down well enough for a search to rest on them."""

    def __call__(self, codes: Floats) -> Floats:
        """Levels that came later lie near the mean."""
        later = codes + 1 - len(self.positions)
        return np.where(later > 0, later * _APART, np.interp(codes, np.arange(len(self.positions)), self.positions))

    def suits(self, table: Dataset) -> bool:
        levels = table.inputs[self.dim].levels if self.dim in range(len(table.inputs)) else ()
        return 0 < len(self.positions) <= len(levels) and bool(np.isfinite(self.positions).all())


def placings_of(table: Dataset) -> tuple[Placing, ...]:
    """A level lies at its rank if the source gave one, and else at its effect. A column of rare names has no order."""
    dims = [
        dim
        for dim, column in enumerate(table.inputs)
        if len(column.levels) > 2 and not (column.has_blank and np.median(table.x[:, dim]) == 0)
    ]
    if not dims or np.ptp(table.y) == 0:
        return ()
    effects, ratios = _backfitted(table, dims)

    def placing(dim: int) -> Placing:
        column, codes = table.inputs[dim], table.x[:, dim].astype(int)
        raw = _ranks(column) if column.is_ranked else effects[dim]
        raw = raw + _APART * (np.ptp(raw) or 1.0) * np.argsort(np.argsort(raw, kind="stable"))
        positions = (raw - raw[codes].mean()) / (raw[codes].std() or 1.0)
        is_full = _FEWEST_LEVELS <= len(np.unique(codes)) <= len(codes) / _ROWS_FOR_A_LEVEL
        return Placing(dim, tuple(positions.tolist()), bool(column.is_ranked or (is_full and ratios[dim] > _CLEAR)))

    return tuple(map(placing, dims))


def _ranks(column: Column) -> Floats:
    """A blank lies in the middle."""
    middle = (len(column.order) - 1) / 2
    return np.array([column.order.index(level) if level in column.order else middle for level in column.levels], float)


def _backfitted(table: Dataset, last: list[int]) -> tuple[list[Floats], Floats]:
    """For each input of an additive model: its levels' shrunken effects, and their variance over that of noise."""
    y = warp(table.y) if (warp := warp_for(0, table.y)) else table.y
    errors = (y - y.mean()) / y.std()
    codes = [x.astype(int) if one.levels else _bins(x) for one, x in zip(table.inputs, table.x.T, strict=True)]
    counts = [np.bincount(code, minlength=len(one.levels)) for one, code in zip(table.inputs, codes, strict=True)]
    effects, ratios = [np.zeros(len(count)) for count in counts], np.zeros(len(codes))
    for dim in sorted(range(len(codes)), key=last.__contains__) * _SWEEPS:
        errors += effects[dim][codes[dim]]
        count, seen = counts[dim], np.count_nonzero(counts[dim])
        means = np.bincount(codes[dim], errors, len(count)) / np.maximum(count, 1)
        noise = max(np.sum((errors - means[codes[dim]]) ** 2) / max(len(y) - seen, 1), 1e-12)
        ratios[dim] = count @ means**2 / (seen * noise)
        signal = count * max(ratios[dim] - 1, 0.01) * seen / len(y)
        effects[dim] = means * signal / (1 + signal)
        errors -= effects[dim][codes[dim]]
    return effects, ratios


def _bins(values: Floats) -> Indices:
    """About equally full."""
    edges = np.quantile(values, np.linspace(0, 1, 2 + round(len(values) ** 0.4))[1:-1])
    return np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
