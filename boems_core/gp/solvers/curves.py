"""The parts of a kernel that are one-dimensional arrays, with their derivatives.

A subtree that is stationary in one input is a curve over that input's distinct distances. A linear kernel, or
one side of a changepoint, is a curve u over the rows, which scales a matrix as diag(u)·K·diag(u).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add, mul

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.kernels.formulas import Shaped, gate
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Parametrized, Path, Sum

Derivatives = list[tuple[int, Floats]]
"""(place in theta, derivative) for each free parameter."""
Curve = Callable[[list[float]], tuple[Floats, Callable[[], Derivatives]]]
"""From `Layout.values` to the array and its deferred derivatives."""


def stationary_curve(layout: Layout, path: Path, node: Kernel, distances: Floats) -> Curve:
    if isinstance(node, Base):
        return _with_variance(layout, path, node, partial(node.definition.formula, distances), power=1.0)
    parts = [stationary_curve(layout, (*path, i), child, distances) for i, child in enumerate(node.children)]
    return sum_of(parts) if isinstance(node, Sum) else product_of(parts)


def feature_curve(layout: Layout, path: Path, node: Base, x: Floats) -> Curve:
    return _with_variance(layout, path, node, partial(node.definition.formula, x[:, node.dim]), power=0.5)


def gate_curve(layout: Layout, path: Path, node: ChangePoint, x: Floats, side: int) -> Curve:
    places, read = reader(layout, path, node)

    def evaluate(values: list[float]) -> tuple[Floats, Callable[[], Derivatives]]:
        location, width = read(values)
        value, slopes = gate(x[:, node.dim], location, width, after=bool(side))
        return value, lambda: [(i, d) for i, d in zip(places, slopes(), strict=True) if i is not None]

    return evaluate


def reader(
    layout: Layout, path: Path, node: Parametrized
) -> tuple[list[int | None], Callable[[list[float]], list[float]]]:
    """Where each of a node's parameters is in theta (None if it is fixed), and a way to read them all."""
    places = [layout.index.get((path, parameter.name)) for parameter in node.parameters]
    sources = [(i, node[p.name] if i is None else 0.0) for i, p in zip(places, node.parameters, strict=True)]
    return places, lambda values: [fixed if i is None else values[i] for i, fixed in sources]


def _with_variance(layout: Layout, path: Path, node: Base, formula: Callable[..., Shaped], power: float) -> Curve:
    (variance_place, *shape_places), read = reader(layout, path, node)

    def evaluate(values: list[float]) -> tuple[Floats, Callable[[], Derivatives]]:
        variance, *shape_values = read(values)
        scale = math.pow(variance, power)
        shape, slopes = formula(*shape_values)
        value = _times(scale, shape)

        def derivatives() -> Derivatives:
            found = [(i, _times(scale, d)) for i, d in zip(shape_places, slopes(), strict=True) if i is not None]
            return found if variance_place is None else [(variance_place, _times(power, value)), *found]

        return value, derivatives

    return evaluate


def _times(factor: float, array: Floats) -> Floats:
    return array if factor == 1.0 else factor * array


def sum_of(curves: Sequence[Curve]) -> Curve:
    def evaluate(values: list[float]) -> tuple[Floats, Callable[[], Derivatives]]:
        arrays, deferred = zip(*[curve(values) for curve in curves], strict=True)
        return reduce(add, arrays), lambda: [pair for derivatives in deferred for pair in derivatives()]

    return curves[0] if len(curves) == 1 else evaluate


def product_of(curves: Sequence[Curve]) -> Curve:
    def evaluate(values: list[float]) -> tuple[Floats, Callable[[], Derivatives]]:
        arrays, deferred = zip(*[curve(values) for curve in curves], strict=True)
        return reduce(mul, arrays), lambda: [
            (place, derivative * rest)
            for derivatives, rest in zip(deferred, cofactors(arrays), strict=True)
            for place, derivative in derivatives()
        ]

    return curves[0] if len(curves) == 1 else evaluate


def cofactors(arrays: Sequence[Floats]) -> list[Floats]:
    """For each of two or more arrays, the product of all the others, without dividing."""
    before, after = [arrays[0]], [arrays[-1]]
    for i in range(1, len(arrays) - 1):
        before.append(before[-1] * arrays[i])
        after.append(after[-1] * arrays[-1 - i])
    middle = [before[i - 1] * after[-1 - i] for i in range(1, len(arrays) - 1)]
    return [after[-1], *middle, before[-1]]
