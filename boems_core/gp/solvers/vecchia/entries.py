"""A tree's covariance between pairs of rows, looked up by their distance on each input."""

from collections.abc import Callable, Iterator
from functools import cache, reduce
from operator import add, mul
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.layout import Layout
from boems_core.gp.solvers import curves
from boems_core.kernels.formulas import SAME_ROW
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Path, Sum

_FEW_VALUES = 256
_STEPS_IN_RANGE, _STEPS_IN_BULK, _MOST_STEPS = 8_191, 1_024, 65_535


class Ruler:
    """An input with few `distances`. One of many values is rounded for that, which keeps a covariance valid."""

    def __init__(self, values: Floats) -> None:
        distinct, self._marks = np.unique(values, return_inverse=True)
        self._places, self._origin, self._step = None, distinct[0], 0.0
        if len(distinct) <= _FEW_VALUES:
            self.distances, places = np.unique(np.abs(distinct[:, None] - distinct), return_inverse=True)
            self._places = places.reshape(len(distinct), -1)
        else:
            span, bulk = np.ptp(distinct), np.ptp(np.quantile(distinct, [0.25, 0.75]))
            self._step = max(min(span / _STEPS_IN_RANGE, bulk / _STEPS_IN_BULK), span / _MOST_STEPS)
            self._marks = np.rint((values - self._origin) / self._step).astype(np.intp)
            self.distances = self._step * np.arange(self._marks.max() + 1)
        self.values = self.rounded(values)

    def rounded(self, values: Floats) -> Floats:
        return self._origin + self._step * np.rint((values - self._origin) / self._step) if self._step else values

    def between(self, left: Indices, right: Indices) -> Indices:
        """Places in `distances`, for these rows."""
        one, other = self._marks[left], self._marks[right]
        return np.abs(one - other) if self._places is None else self._places.take(one * len(self._places) + other)


class BlockPairs(NamedTuple):
    left: Callable[[Floats], Floats]
    """From a value for each row, to that of each pair's first row."""
    right: Callable[[Floats], Floats]
    places: Callable[[int | None], Indices]
    """In an input's `distances`. For no input, 0 if the two rows are the same, and else 1."""


Slopes = Iterator[tuple[int, Floats]]
"""Derivatives by places in theta. Those of one place add up."""
BlockEntries = Callable[[BlockPairs], tuple[Floats, Callable[[], Slopes]]]


def entries_of(layout: Layout, theta: Floats, rulers: list[Ruler], x: Floats) -> BlockEntries:
    """`x` holds the rulers' values."""
    values = layout.values(theta)

    def scaling(curve: curves.Curve) -> BlockEntries:
        u, deferred = curve(values)
        slopes = cache(deferred)

        def entries(pairs: BlockPairs) -> tuple[Floats, Callable[[], Slopes]]:
            left, right = pairs.left(u), pairs.right(u)
            return left * right, lambda: ((i, pairs.left(d) * right + left * pairs.right(d)) for i, d in slopes())

        return entries

    def looked_up(leaves: list[tuple[Path, Base]]) -> BlockEntries:
        """A product of stationary kernels, whose derivative is itself times that of one factor's logarithm."""
        tables = []
        for path, leaf in leaves:
            distances = np.array([SAME_ROW, 0.0]) if leaf.dim is None else rulers[leaf.dim].distances
            tables.append((leaf.dim, *curves.stationary_curve(layout, path, leaf, distances)(values)))

        @cache
        def rates() -> list[tuple[int, int | None, Floats]]:
            return [
                (place, dim, np.divide(slope, table, out=np.zeros_like(table), where=table != 0))
                for dim, table, deferred in tables
                for place, slope in deferred()
            ]

        def entries(pairs: BlockPairs) -> tuple[Floats, Callable[[], Slopes]]:
            whole = reduce(mul, (table.take(pairs.places(dim), mode="clip") for dim, table, _ in tables))
            return whole, lambda: (
                (
                    i,
                    whole
                    if layout.slots[i].parameter.name == "variance"
                    else rate.take(pairs.places(dim), mode="clip") * whole,
                )
                for i, dim, rate in rates()
            )

        return entries

    def compiled(path: Path, node: Kernel) -> BlockEntries:
        if isinstance(node, Base):
            is_line = node.definition.is_line
            return scaling(curves.feature_curve(layout, path, node, x)) if is_line else looked_up([(path, node)])
        placed = [((*path, i), child) for i, child in enumerate(node.children)]
        if isinstance(node, ChangePoint):
            gates = [scaling(curves.gate_curve(layout, path, node, x, side)) for side in (0, 1)]
            return _sum([_product([gate, compiled(*one)]) for gate, one in zip(gates, placed, strict=True)])
        if isinstance(node, Sum):
            return _sum([compiled(*one) for one in placed])
        plain = [(at, child) for at, child in placed if isinstance(child, Base) and child.definition.stationary]
        rest = [compiled(*one) for one in placed if one not in plain]
        return _product([looked_up(plain), *rest] if plain else rest)

    return compiled((), layout.tree)


def _sum(parts: list[BlockEntries]) -> BlockEntries:
    def entries(pairs: BlockPairs) -> tuple[Floats, Callable[[], Slopes]]:
        arrays, deferred = zip(*(part(pairs) for part in parts), strict=True)
        return reduce(add, arrays), lambda: (pair for slopes in deferred for pair in slopes())

    return entries


def _product(parts: list[BlockEntries]) -> BlockEntries:
    def entries(pairs: BlockPairs) -> tuple[Floats, Callable[[], Slopes]]:
        arrays, deferred = zip(*(part(pairs) for part in parts), strict=True)
        return reduce(mul, arrays), lambda: (
            (place, slope * rest)
            for slopes, rest in zip(deferred, curves.cofactors(arrays), strict=True)
            for place, slope in slopes()
        )

    return parts[0] if len(parts) == 1 else entries
