"""A tree as a packed covariance matrix, with the two passes back through it that a Newton step needs.

No pass keeps a matrix for each parameter, and stationary parts become matrices as late as possible.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import add, mul
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.solvers import curves
from boems_core.gp.solvers.curves import Curve, Derivatives
from boems_core.gp.solvers.dense.pairs import Pairs
from boems_core.gp.solvers.terms import Placed
from boems_core.kernels.formulas import decay
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Path, Product, Sum, is_a, walk

Shares = list[tuple[int, Floats | float]]
"""Amounts to add up, each at a place in theta."""


class Matrix(NamedTuple):
    packed: Floats
    gradient: Callable[[Floats], Shares]
    """Given packed weights W: the sum over pairs of W·∂K/∂θᵢ."""
    products: Callable[[Floats | None, Floats], Shares]
    """Given packed factors M (None for all ones) and a vector v: (M∘∂K/∂θᵢ)v."""


Builder = Callable[[list[float]], Matrix]


def compile_tree(layout: Layout, pairs: Pairs) -> Builder:
    """Decides once how each subtree is computed. The result maps `Layout.values` to the matrix."""
    return _compile(layout, pairs, (), layout.tree)


def _compile(layout: Layout, pairs: Pairs, path: Path, node: Kernel) -> Builder:
    if isinstance(node, ChangePoint):
        sides = [
            _scaled(
                pairs,
                curves.gate_curve(layout, path, node, pairs.x, side),
                _compile(layout, pairs, (*path, side), child),
            )
            for side, child in enumerate(node.children)
        ]
        return _sum(sides)
    if isinstance(node, Base):
        if node.definition.is_calendar:
            return _effects(layout, pairs, path, node)
        return _compile_product(layout, pairs, [(path, node)])
    placed = [((*path, i), child) for i, child in enumerate(node.children)]
    if isinstance(node, Product):
        return _compile_product(layout, pairs, placed)
    return _sum(_compile_parts(layout, pairs, placed, Sum))


def _compile_product(layout: Layout, pairs: Pairs, placed: list[Placed]) -> Builder:
    features, gaussians, rest = [], [], []
    many_inputs = len({node.dim for _, node in placed if isinstance(node, Base) and node.definition.is_gaussian}) > 1
    for path, node in placed:
        if isinstance(node, Base) and not node.definition.stationary:
            features.append(curves.feature_curve(layout, path, node, pairs.x))
        elif isinstance(node, Base) and node.definition.is_gaussian and many_inputs:
            gaussians.append((path, node))
        else:
            rest.append((path, node))
    parts = _compile_parts(layout, pairs, rest, Product)
    if gaussians:
        parts.append(_gaussian_product(layout, pairs, gaussians))
    if not features:
        return _product(parts)
    curve = curves.product_of(features)
    return _scaled(pairs, curve, _product(parts)) if parts else lambda values: _outer(pairs, *curve(values))


def _compile_parts(layout: Layout, pairs: Pairs, placed: list[Placed], kind: type) -> list[Builder]:
    """One builder for all the parts that are stationary in the same input, and one for each other part."""
    by_input: dict[int | None, list[Placed]] = defaultdict(list)
    builders = []
    for path, node in placed:
        if (dims := _stationary_inputs(node)) is not None and len(dims) <= 1:
            by_input[dims.pop() if dims else None].append((path, node))
        else:
            builders.append(_compile(layout, pairs, path, node))
    if None in by_input and len(by_input) > 1:
        inputless = by_input.pop(None)
        next(iter(by_input.values())).extend(inputless)
    combine = curves.sum_of if kind is Sum else curves.product_of
    for dim, group in by_input.items():
        distances = pairs.distances(dim).distinct
        curve = combine([curves.stationary_curve(layout, path, node, distances) for path, node in group])
        builders.append(_gathered(pairs, dim, curve))
    return builders


def _stationary_inputs(tree: Kernel) -> set[int] | None:
    """The inputs that the tree reads, or None if it is not stationary."""
    nodes = [node for _, node in walk(tree) if not isinstance(node, Sum | Product)]
    if all(is_a(node, lambda kernel: kernel.stationary and not kernel.is_calendar) for node in nodes):
        return {node.dim for node in nodes if node.dim is not None}
    return None


def _masked(packed: Floats, factors: Floats | None) -> Floats:
    return packed if factors is None else packed * factors


def _gathered(pairs: Pairs, dim: int | None, curve: Curve) -> Builder:
    index = pairs.distances(dim).places

    def for_pairs(by_distance: Floats) -> Floats:
        return by_distance.take(index, mode="clip")  # twice as fast as checking the bounds

    def build(values: list[float]) -> Matrix:
        value, deferred = curve(values)
        derivatives = cache(deferred)

        def gradient(weights: Floats) -> Shares:
            by_distance = np.bincount(index, weights, minlength=len(value))
            return [(place, derivative @ by_distance) for place, derivative in derivatives()]

        def products(factors: Floats | None, vector: Floats) -> Shares:
            return [(place, pairs.times(_masked(for_pairs(d), factors), vector)) for place, d in derivatives()]

        return Matrix(for_pairs(value), gradient, products)

    return build


def _gaussian_product(layout: Layout, pairs: Pairs, placed: list[tuple[Path, Base]]) -> Builder:
    """Squared exponentials on several inputs, which together need only one exponential."""
    readers = [curves.reader(layout, path, node) for path, node in placed]
    squares = [pairs.squared_distances(node.dim or 0) for _, node in placed]

    def build(values: list[float]) -> Matrix:
        exponent, variance = np.zeros(pairs.count), 1.0
        variance_places, length_terms = [], []
        for ((variance_place, length_place), read), square in zip(readers, squares, strict=True):
            own_variance, lengthscale = read(values)
            variance *= own_variance
            exponent = daxpy(square, exponent, a=-0.5 / lengthscale**2)
            if variance_place is not None:
                variance_places.append(variance_place)
            if length_place is not None:
                length_terms.append((length_place, square, lengthscale**-2))
        packed = decay(exponent)
        packed *= variance

        def gradient(weights: Floats) -> Shares:
            weighted = weights * packed
            shares: Shares = [(place, weighted.sum()) for place in variance_places]
            return shares + [(place, rate * (square @ weighted)) for place, square, rate in length_terms]

        def products(factors: Floats | None, vector: Floats) -> Shares:
            masked = _masked(packed, factors)
            shares: Shares = [(place, pairs.times(masked, vector)) for place in variance_places]
            return shares + [(i, rate * pairs.times(masked * square, vector)) for i, square, rate in length_terms]

        return Matrix(packed, gradient, products)

    return build


def _effects(layout: Layout, pairs: Pairs, path: Path, node: Base) -> Builder:
    """C·diag(v)·Cᵀ. It is only ever a summand, so no factors reach it."""
    if pairs.effects is None:
        raise NumericalError(f"{node.name} needs a calendar")
    columns = pairs.effects.columns(node.name, pairs.x)
    curve = curves.stationary_curve(layout, path, node, pairs.effects.kinds(node.name))

    def build(values: list[float]) -> Matrix:
        variances, deferred = curve(values)

        def gradient(weights: Floats) -> Shares:
            by_column = np.einsum("ij,ij->j", columns, pairs.square(weights) @ columns)
            return [(place, derivative @ by_column) for place, derivative in deferred()]

        def products(factors: Floats | None, vector: Floats) -> Shares:
            return [(place, columns @ (derivative * (vector @ columns))) for place, derivative in deferred()]

        return Matrix(pairs.packed((columns * variances @ columns.T).T), gradient, products)

    return build


def _outer(pairs: Pairs, u: Floats, deferred: Callable[[], Derivatives]) -> Matrix:
    """u·uᵀ."""
    derivatives = cache(deferred)

    def gradient(weights: Floats) -> Shares:
        by_row = pairs.times(weights, u) + weights[pairs.diagonal] * u
        return [(place, d @ by_row) for place, d in derivatives()]

    def products(factors: Floats | None, vector: Floats) -> Shares:
        mask = pairs.ones if factors is None else factors
        through = pairs.times(mask, u * vector)
        return [(place, d * through + u * pairs.times(mask, d * vector)) for place, d in derivatives()]

    return Matrix(pairs.outer(u), gradient, products)


def _scaled(pairs: Pairs, curve: Curve, inner_builder: Builder) -> Builder:
    """diag(u)·K·diag(u)."""

    def build(values: list[float]) -> Matrix:
        u, deferred = curve(values)
        outer, inner = _outer(pairs, u, deferred), inner_builder(values)

        def gradient(weights: Floats) -> Shares:
            return inner.gradient(weights * outer.packed) + outer.gradient(weights * inner.packed)

        def products(factors: Floats | None, vector: Floats) -> Shares:
            shares: Shares = [(place, u * column) for place, column in inner.products(factors, u * vector)]
            return shares + outer.products(_masked(inner.packed, factors), vector)

        return Matrix(inner.packed * outer.packed, gradient, products)

    return build


def _sum(builders: Sequence[Builder]) -> Builder:
    def build(values: list[float]) -> Matrix:
        parts = [builder(values) for builder in builders]
        return Matrix(
            reduce(add, [part.packed for part in parts]),
            lambda weights: [share for part in parts for share in part.gradient(weights)],
            lambda factors, vector: [share for part in parts for share in part.products(factors, vector)],
        )

    return builders[0] if len(builders) == 1 else build


def _product(builders: Sequence[Builder]) -> Builder:
    def build(values: list[float]) -> Matrix:
        parts = [builder(values) for builder in builders]
        arrays = [part.packed for part in parts]
        with_rest = cache(lambda: list(zip(parts, curves.cofactors(arrays), strict=True)))
        return Matrix(
            reduce(mul, arrays),
            lambda weights: [share for part, rest in with_rest() for share in part.gradient(weights * rest)],
            lambda factors, vector: [
                share for part, rest in with_rest() for share in part.products(_masked(rest, factors), vector)
            ],
        )

    return builders[0] if len(builders) == 1 else build
