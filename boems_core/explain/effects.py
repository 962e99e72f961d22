"""How much each input matters, how the target moves with it, and on what that depends.

An effect is that of a lasting change, so an input's delay is behind it.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.explain.components import Component
from boems_core.explain.contrasts import contrast_at
from boems_core.explain.phases import phases_of
from boems_core.gp.model import Model
from boems_core.gp.surface import Interval
from boems_core.kernels.expand import expand
from boems_core.kernels.tree import multiply, parametrized

_GRID = 25
_BACKGROUND_ROWS, _ROWS_IN_A_CASE = 30, 12
_SHUFFLED_ROWS = 400
_FEW_VALUES = 8
_RARE = 0.025  # the share of the rows at an edge of an input's range
_CLEAR = 1.28  # times the reach of its interval, since the largest of many differences would pass that by chance
_WORTH_TELLING = 0.25  # of an effect: the least by which it must differ between two cases


def is_clear(difference: Interval) -> bool:
    return abs(difference.value) > _CLEAR * difference.reach


class EffectCurve(NamedTuple):
    """The fit with one input set to each of `grid`, averaged over the others, in the transformed target's units."""

    grid: Floats
    mean: Floats
    std: Floats


class Stretch(NamedTuple):
    """Of an input's values: its `edges`, the `ends` where the curve is lowest and highest, and the `span` between."""

    edges: tuple[float, float]
    ends: tuple[float, float]
    span: Interval


class Case(NamedTuple):
    """Some of the rows, such as those "at 17:00", and an input's `span` among them."""

    name: str
    rows: Indices
    span: Interval


def inputs_used(model: Model) -> list[int]:
    """The places among the dataset's inputs of those that the model's kernel reads, in order."""
    return sorted({node.dim for node in parametrized(model.fit.tree) if node.dim is not None})


@dataclass(frozen=True, eq=False)
class Effect:
    """Of the input `dim`. Differences are in the units of the transformed target."""

    model: Model
    dim: int

    @cached_property
    def part(self) -> Component:
        """All the terms that read it."""
        reads = ([node.dim for node in parametrized(multiply(term))] for term in expand(self.model.fit.tree))
        return Component(self.model, tuple(place for place, dims in enumerate(reads) if self.dim in dims))

    @cached_property
    def _x(self) -> Floats:
        return self.model.scaling.acting(self.model.dataset.x[self.model.rows])

    @cached_property
    def _shuffled(self) -> Indices:
        return np.random.default_rng(0).permutation(len(self._x))[:_SHUFFLED_ROWS]

    def _set_to(self, value: float | Floats, rows: Indices) -> Floats:
        x = self._x[rows]
        x[:, self.dim] = value
        return self.model.scaling.prompt.inputs(x)

    def _fit(self, value: float | Floats, rows: Indices) -> Floats:
        return self.model.scaling.y_scale * self.model.posterior.mean(self._set_to(value, rows), self.part.tree)

    @cached_property
    def importance(self) -> float:
        """The fit's standard deviation as this input alone varies: the root of Sobol's total effect, by Jansen."""
        rows, values = self._shuffled, self._x[:, self.dim]
        # Evenly through the input's values, so that the rare ones count too.
        others = np.quantile(values, (np.arange(len(rows)) + 0.5) / len(rows), method="inverted_cdf")
        return float(np.sqrt(np.mean((self._fit(others, rows) - self._fit(values[rows], rows)) ** 2) / 2))

    @cached_property
    def _has_few_values(self) -> bool:
        return bool(self.model.dataset.inputs[self.dim].levels) or len(np.unique(self._x[:, self.dim])) <= _FEW_VALUES

    @cached_property
    def grid(self) -> Floats:
        """Each value of an input that has few, and else even steps across its range, or its commonest levels."""
        (values, counts), column = (
            np.unique(self._x[:, self.dim], return_counts=True),
            self.model.dataset.inputs[self.dim],
        )
        if column.levels and not column.has_blank:
            return np.sort(values[np.argsort(-counts, kind="stable")[:_GRID]])
        return values if self._has_few_values else np.linspace(values[0], values[-1], _GRID)

    def _background(self, case: Case | None = None) -> Indices:
        return self._shuffled[:_BACKGROUND_ROWS] if case is None else case.rows

    def curve(self, case: Case | None = None) -> EffectCurve:
        """Over all rows, or in one `case`."""
        rows, scaling = self._background(case), self.model.scaling
        mean, variance = self.model.posterior.averages([self._set_to(value, rows) for value in self.grid])
        return EffectCurve(self.grid, scaling.y_mean + scaling.y_scale * mean, scaling.y_scale * np.sqrt(variance))

    @cached_property
    def _told(self) -> Stretch:
        """The whole grid, unless the few rows at its edges leave in doubt what is clear among the others."""
        whole, values = self._stretch(self.grid), self._x[:, self.dim]
        if is_clear(whole.span):
            return whole
        if self._has_few_values:
            common = self.grid[np.mean(values[:, None] == self.grid, axis=0) > _RARE]
        else:
            common = np.unique(np.linspace(np.quantile(values, _RARE), np.quantile(values, 1 - _RARE), _GRID))
        return inner if len(common) > 1 and is_clear((inner := self._stretch(common)).span) else whole

    def _stretch(self, grid: Floats) -> Stretch:
        rows = self._background()[: None if len(self.part.dims) > 1 else 1]
        means = self._fit(np.repeat(grid, len(rows)), np.tile(rows, len(grid))).reshape(-1, len(rows)).mean(axis=1)
        ends = float(grid[means.argmin()]), float(grid[means.argmax()])
        return Stretch((float(grid[0]), float(grid[-1])), ends, self.rise(*ends))

    @property
    def edges(self) -> tuple[float, float]:
        """The first and the last of the input's values that words tell of."""
        return self._told.edges

    @property
    def ends(self) -> tuple[float, float]:
        """The values between those at which the curve is lowest and highest."""
        return self._told.ends

    def rise(self, low: float, high: float, rows: Indices | None = None, less: Indices | None = None) -> Interval:
        """As the input goes from `low` to `high`: on average, or among these `rows`, `less` that among others."""
        groups = [(self._background() if rows is None else rows, 1.0), *([] if less is None else [(less, -1.0)])]
        sides = [(among, value, sign * side) for among, sign in groups for value, side in ((high, 1), (low, -1))]
        x = np.vstack([self._set_to(value, among) for among, value, _ in sides])
        weights = np.concatenate([np.full(len(one), sign / len(one)) for one, _, sign in sides])
        return contrast_at(self.part, x, weights, self._part_in)

    def _part_in(self, rival: Model) -> Component | None:
        return Effect(rival, self.dim).part if self.dim in inputs_used(rival) else None

    @property
    def span(self) -> Interval:
        """From the curve's lowest point to its highest."""
        return self._told.span

    @property
    def is_clear(self) -> bool:
        return is_clear(self.span) or bool(self.cases)

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """Those in which the `span` is largest and smallest, by what it most depends on. None, unless that is clear."""
        if len(self.part.dims) == 1:
            return ()
        (low, high), rows = self.ends, self._shuffled
        spans = self._fit(high, rows) - self._fit(low, rows)

        def averages(names: np.ndarray) -> dict[str, float]:
            return {name: spans[names == name].mean() for name in dict.fromkeys(names.tolist())}

        names = max(self._ways_to_divide(rows), key=lambda one: np.var(list(map(averages(one).__getitem__, one))))
        means = averages(names)
        chosen = [pick(means, key=means.__getitem__) for pick in (max, min)]
        most, least = (rows[names == name][:_ROWS_IN_A_CASE] for name in chosen)
        apart = self.rise(low, high, most, least)
        if not is_clear(apart) or apart.value < _WORTH_TELLING * self.span.value:
            return ()
        return tuple(
            Case(name, one, self.rise(low, high, one)) for name, one in zip(chosen, (most, least), strict=True)
        )

    def _ways_to_divide(self, rows: Indices) -> list[np.ndarray]:
        """Names for the rows: by each other input of its terms, and by their place in each cycle."""
        data, found = self.model.dataset, []
        for dim in (dim for dim in self.part.dims if dim != self.dim):
            column, values = data.inputs[dim], self._x[rows, dim]
            if column.levels or len(np.unique(values)) <= _FEW_VALUES:
                found.append(np.array([f"where {column.name} is {column.format_value(one)}" for one in values]))
            else:
                thirds = np.quantile(values, [1 / 3, 2 / 3], method="lower")
                low, high = (column.format_value(one if column.unit else float(f"{one:.3g}")) for one in thirds)
                where, past = ("", "after") if column.kind == "time" else (f"where {column.name} is ", "past")
                ranges = np.array([f"up to {low}", f"between {low} and {high}", f"{past} {high}"])
                found.append(np.char.add(where, ranges[np.searchsorted(thirds, values)]))
        for node in parametrized(self.part.in_user_units):
            if node.dim == data.time_input and node.dim is not None and (period := node.get("period")):
                found += [
                    one for one in [phases_of(data.inputs[node.dim], self._x[rows, node.dim], period)] if len(one)
                ]
        return found


@lru_cache(maxsize=2)
def effects_of(model: Model) -> tuple[Effect, ...]:
    """Of each input that the model reads, but for a series' time. The most important comes first."""
    found = (Effect(model, dim) for dim in inputs_used(model) if dim != model.dataset.time_input)
    return tuple(sorted(found, key=lambda effect: -effect.importance))


def grid_along(model: Model, dim: int, points: int) -> Floats:
    """Coordinates across an input's range, or each of its categories."""
    values = model.dataset.x[:, dim]
    if model.dataset.inputs[dim].levels:
        return np.unique(values)
    return np.linspace(values.min(), values.max(), points)


def slice_along(model: Model, dim: int) -> Floats:
    """Coordinates along one input, with the others at their medians or commonest categories."""
    x, inputs = model.dataset.x, model.dataset.inputs
    typical = [
        np.bincount(values.astype(int)).argmax() if column.levels else np.median(values)
        for column, values in zip(inputs, x.T, strict=True)
    ]
    return np.where(np.arange(len(inputs)) == dim, grid_along(model, dim, 80)[:, None], typical)
