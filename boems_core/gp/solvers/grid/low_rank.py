"""The terms that are not stationary in time, as B = FᵀF to rounding error, by a pivoted Cholesky factorization.

With C the pivots' rows of B, A their own block, and P = A⁻¹C, B is PᵀAP. So ∂B = ∂CᵀP + Pᵀ∂C − Pᵀ∂A·P, and only the
pivots' rows of any derivative are needed. No kernel has to know its own expansion.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg.blas import dtrsm

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.solvers import curves
from boems_core.gp.solvers.curves import Curve
from boems_core.gp.solvers.interface import Limits, TooCostly
from boems_core.gp.solvers.lattice import Lattice
from boems_core.gp.solvers.terms import Placed, is_stationary
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Path, Sum

_ROUNDING = 4e-15
_BATCH_ENTRIES = 24_000

Entries = Callable[[Indices], Curve]
"""From the rows that are paired with each row, as an array that broadcasts against them, to those entries."""
EntriesBuilder = Callable[[list[float]], Entries]


def compile_terms(layout: Layout, placed: list[Placed], x: Floats, time: int, lattice: Lattice) -> EntriesBuilder:
    lags, ticks = lattice.lags, lattice.slots

    def compiled(path: Path, node: Kernel) -> EntriesBuilder:
        if is_stationary(node, time):
            curve = curves.stationary_curve(layout, path, node, lags)
            return _looked_up(curve, lambda rows: np.abs(ticks[rows] - ticks))
        if isinstance(node, Base):
            if not node.definition.stationary:
                return _outer(curves.feature_curve(layout, path, node, x))
            column = x[:, node.dim]
            return lambda _: lambda rows: curves.stationary_curve(layout, path, node, np.abs(column[rows] - column))
        parts = [compiled((*path, i), child) for i, child in enumerate(node.children)]
        if isinstance(node, ChangePoint):
            gates = [_outer(curves.gate_curve(layout, path, node, x, side)) for side in (0, 1)]
            parts = [_joined(curves.product_of, list(pair)) for pair in zip(gates, parts, strict=True)]
        return _joined(curves.sum_of if isinstance(node, Sum | ChangePoint) else curves.product_of, parts)

    return _joined(curves.sum_of, [compiled(path, node) for path, node in placed])


def _joined(join: Callable[[list[Curve]], Curve], builders: list[EntriesBuilder]) -> EntriesBuilder:
    def build(values: list[float]) -> Entries:
        parts = [builder(values) for builder in builders]
        return lambda rows: join([part(rows) for part in parts])

    return builders[0] if len(builders) == 1 else build


def _looked_up(curve: Curve, lags_to: Callable[[Indices], Indices]) -> EntriesBuilder:
    def build(values: list[float]) -> Entries:
        value, deferred = curve(values)
        deferred = cache(deferred)

        def entries(rows: Indices) -> Curve:
            lags = lags_to(rows)
            return lambda _: (value.take(lags), lambda: [(place, d.take(lags)) for place, d in deferred()])

        return entries

    return build


def _outer(curve: Curve) -> EntriesBuilder:
    def build(values: list[float]) -> Entries:
        u, deferred = curve(values)
        deferred = cache(deferred)
        return lambda rows: (
            lambda _: (u[rows] * u, lambda: [(place, d[rows] * u + u[rows] * d) for place, d in deferred()])
        )

    return build


class LowRank:
    def __init__(self, builder: EntriesBuilder, values: list[float], rows: int, noise: float, limit: Limits) -> None:
        entries = builder(values)
        left = np.array(entries(np.arange(rows))(values)[0])
        if not math.isfinite(largest := float(left.max())):
            raise NumericalError("the covariance is not finite")
        negligible = max(limit.slack * noise / rows, _ROUNDING * largest)
        factor, pivots = np.empty((min(limit.most, rows), rows)), []  # type: ignore[var-annotated]
        while left[pivot := left.argmax()] > negligible * (1 + len(pivots) / 8):
            if (rank := len(pivots)) == len(factor):
                raise TooCostly(f"a term that is not stationary needs more than {limit.most} columns")
            row = entries(pivot)(values)[0] - factor[:rank, pivot] @ factor[:rank]  # type: ignore[arg-type]
            factor[rank] = row / math.sqrt(left[pivot])
            left -= factor[rank] ** 2
            left[pivot] = 0.0
            pivots.append(pivot)
        self.factor, self._pivots = factor[: len(pivots)], np.array(pivots, dtype=int)
        self._entries, self._values = entries, values

    def _as_interpolation(self, vectors: Floats) -> Floats:
        """Combines vectors as those of F are combined to give P."""
        return dtrsm(1.0, self.factor[:, self._pivots].T, vectors.T, side=1, lower=1).T

    def slopes(self, alpha: Floats, solved: Floats, size: int) -> tuple[Floats, Floats]:
        """Given α = K⁻¹y and K⁻¹F: the log likelihood's gradient, and each ∂B/∂θᵢ times α."""
        pivots, interpolation = self._pivots, self._as_interpolation(self.factor)
        weights = self._as_interpolation(np.outer(self.factor @ alpha, alpha) - solved)
        weights[:, pivots] -= 0.5 * weights @ interpolation.T
        through = interpolation @ alpha
        reduced = alpha - np.bincount(pivots, through, len(alpha))
        gradient, products, at_pivots = np.zeros(size), np.zeros((size, len(alpha))), np.zeros((size, len(pivots)))
        # A few pivots at a time stay in the processor's cache.
        for start in range(0, len(pivots), count := max(_BATCH_ENTRIES // len(alpha), 1)):
            batch = slice(start, start + count)
            for place, derivative in self._entries(pivots[batch, None])(self._values)[1]():
                gradient[place] += np.vdot(weights[batch], derivative)
                products[place] += through[batch] @ derivative
                at_pivots[place, batch] += derivative @ reduced
        return gradient, products + at_pivots @ interpolation
