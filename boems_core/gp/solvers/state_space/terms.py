"""A tree multiplied out into terms of one shape: k(i, j) = Fᵢ·Fⱼ · s(|tᵢ − tⱼ|).

s is a sum of damped waves. The features F hold all else: lines, changepoints' sides, categories, further inputs and
the calendar. A term takes a state for each feature, times two for each wave.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.solvers import curves
from boems_core.gp.solvers.curves import Curve, Derivatives
from boems_core.gp.solvers.interface import LostAccuracy, TooCostly
from boems_core.gp.solvers.state_space.inputs import Inputs
from boems_core.kernels.exponentials import Exponentials
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Parametrized, Path, Sum

_ROUNDING, _MOST_ROUNDING, _OUT_OF_REACH = 1e-14, 1e-8, 1e-17  # as shares of a term


class Multiplicand(NamedTuple):
    path: Path
    node: Parametrized
    side: int = 0
    """Of a changepoint, which here stands for that side's weight alone."""


def multiplied_out(tree: Kernel, path: Path = ()) -> list[tuple[Multiplicand, ...]]:
    if isinstance(tree, Base):
        return [(Multiplicand(path, tree),)]
    parts = [multiplied_out(child, (*path, i)) for i, child in enumerate(tree.children)]
    if isinstance(tree, ChangePoint):
        return [(Multiplicand(path, tree, side), *term) for side, part in enumerate(parts) for term in part]
    if isinstance(tree, Sum):
        return [term for part in parts for term in part]
    return [sum(choice, ()) for choice in product(*parts)]


@dataclass(frozen=True)
class Term:
    features: Floats | None
    """(n, r). None stands for a single column of ones."""
    feature_slopes: Callable[[], Derivatives]
    waves: Exponentials | None
    """With a row of derivatives for each place in theta. None for plain columns."""
    curve: Callable[[Floats], tuple[Floats, Callable[[], Derivatives]]]
    """s at these distances, exactly."""

    @property
    def rank(self) -> int:
        return 1 if self.features is None else self.features.shape[1]

    @property
    def states(self) -> int:
        """An even number."""
        return self.rank + self.rank % 2 if self.waves is None else 2 * self.rank * len(self.waves.rates)


def tolerance_for(slack: float, variances: Floats) -> float:
    """For the kernel, under this noise. It is a power of ten, so that a like noise shares a chain."""
    return 10.0 ** math.floor(math.log10(slack / np.reciprocal(variances).sum()))


def terms_at(layout: Layout, values: list[float], inputs: Inputs, tolerance: float, most: int) -> list[Term]:
    """In the order of `multiplied_out`, each off by `tolerance` at most. Raises TooCostly past `most` states."""
    found = []
    for factors in multiplied_out(layout.tree):
        found.append(_term(layout, values, factors, inputs, tolerance, most))
        if (most := most - found[-1].states) < 0:
            raise TooCostly("the kernel needs too many states")
    return found


def _term(
    layout: Layout, values: list[float], factors: tuple[Multiplicand, ...], inputs: Inputs, tolerance: float, most: int
) -> Term:
    scales: list[Curve] = []
    in_time: list[tuple[Path, Base]] = []
    others: list[tuple[Path, Base]] = []
    variance, x = 1.0, inputs.x[:, :, None]
    for path, node, side in factors:
        if isinstance(node, ChangePoint):
            scales.append(curves.gate_curve(layout, path, node, x, side))
        elif node.definition.is_calendar:
            columns, kinds = inputs.calendar(node.name)
            scales.append(_calendar(columns, curves.stationary_curve(layout, path, node, kinds)))
        elif not node.definition.stationary:
            scales.append(curves.feature_curve(layout, path, node, x))
        else:
            (in_time if node.definition.form and node.dim in (inputs.time, None) else others).append((path, node))
            variance *= curves.reader(layout, path, node)[1](values)[0]
    size = variance * (float(np.abs(curves.product_of(scales)(values)[0]).max(initial=0.0)) ** 2 if scales else 1.0)
    if not math.isfinite(size):
        raise NumericalError("the covariance is not finite")
    if tolerance < _OUT_OF_REACH * size:
        raise LostAccuracy("the noise is too faint beside the kernel")
    share = min(max(tolerance / max(size, 1e-300), _ROUNDING), 0.01)
    if others:
        scales.append(lambda values: _columns(layout, values, others, inputs, share, most))
    features, slopes = curves.product_of(scales)(values) if scales else (None, list)
    in_time.sort(key=lambda placed: not placed[1].definition.is_cycle)

    def curve(distances: Floats) -> tuple[Floats, Callable[[], Derivatives]]:
        return curves.product_of([curves.stationary_curve(layout, *placed, distances) for placed in in_time])(values)

    return Term(features, slopes, _waves(layout, values, in_time, inputs, share) if in_time else None, curve)


def _calendar(columns: Floats, variances: Curve) -> Curve:
    def evaluate(values: list[float]) -> tuple[Floats, Callable[[], Derivatives]]:
        own, derivatives = variances(values)
        return columns * np.sqrt(own), lambda: [(i, columns * (0.5 * d / np.sqrt(own))) for i, d in derivatives()]

    return evaluate


def _columns(
    layout: Layout, values: list[float], leaves: list[tuple[Path, Base]], inputs: Inputs, share: float, most: int
) -> tuple[Floats, Callable[[], Derivatives]]:
    """F, such that FFᵀ is the product of the leaves but for this share of it, by a pivoted Cholesky factorization.

    It reads only their formulas, so it serves any smooth kernel on any input.
    """
    x, places = inputs.distinct(tuple(sorted({node.dim for _, node in leaves if node.dim is not None})))

    def between(left: Floats, right: Floats) -> tuple[Floats, Callable[[], Derivatives]]:
        apart = [np.abs(left[..., node.dim or 0] - right[..., node.dim or 0]) for _, node in leaves]
        parts = [curves.stationary_curve(layout, *leaf, d) for leaf, d in zip(leaves, apart, strict=True)]
        return curves.product_of(parts)(values)

    left = between(x, x)[0].copy()
    negligible, factor, pivots = share * left.max(), np.empty((min(most, len(x)), len(x))), []  # type: ignore[var-annotated]
    while left[pivot := int(left.argmax())] > negligible:
        if (rank := len(pivots)) == len(factor):
            raise TooCostly("the kernel needs too many columns")
        factor[rank] = (between(x[pivot], x)[0] - factor[:rank, pivot] @ factor[:rank]) / math.sqrt(left[pivot])
        left -= factor[rank] ** 2
        left[pivot] = 0.0
        pivots.append(pivot)
    factor = factor[: len(pivots)].copy()

    def derivatives() -> Derivatives:
        found, triangle = [], factor[:, pivots].T
        for place, slope in between(x[pivots, None], x)[1]():
            once = solve_triangular(triangle, slope, lower=True, check_finite=False)
            twice = solve_triangular(triangle, once[:, pivots].T, lower=True, check_finite=False)
            found.append((place, (once - 0.5 * twice @ factor).T[places]))
        return found

    return factor.T[places], derivatives


def _waves(
    layout: Layout, values: list[float], leaves: list[tuple[Path, Base]], inputs: Inputs, share: float
) -> Exponentials:
    """Of the product of the leaves. A faint harmonic of a cycle is multiplied by a rougher form of the others."""

    @cache
    def from_leaf(first: int, digits: int) -> Exponentials:
        own = _leaf_waves(layout, values, *leaves[first], inputs, 10.0**-digits)
        if first == len(leaves) - 1 or not len(own.rates):
            return own
        sizes = np.abs(own.weights) / abs(own.weights.sum().real)
        needed = np.clip(np.ceil(digits + np.log10(sizes + 1e-300)), 1, digits).astype(int)
        parts = [_times(_chosen(own, needed == d), from_leaf(first + 1, d)) for d in sorted(set(needed.tolist()))]
        return _joined(parts)

    waves = from_leaf(0, math.ceil(-math.log10(share)))
    # Large weights cancel, and the filter squares them. That takes a product of several drifts.
    if np.square(np.abs(waves.weights)).sum() * 1e-16 > max(share, _MOST_ROUNDING) * waves.weights.sum().real ** 2:
        raise LostAccuracy("the kernel's waves cancel")
    return waves


def _leaf_waves(
    layout: Layout, values: list[float], path: Path, node: Base, inputs: Inputs, share: float
) -> Exponentials:
    places, read = curves.reader(layout, path, node)
    variance, *shape = read(values)
    assert node.definition.form
    try:
        weights, rates, levels, slopes = node.definition.form(inputs.reach, share, *shape)
    except NumericalError as error:
        raise TooCostly(str(error)) from error
    by_place = np.zeros((2, layout.size, len(rates)), complex)
    for place, level, slope in zip(places, [weights, *levels], [0.0, *slopes], strict=True):
        if place is not None:
            by_place[0, place], by_place[1, place] = variance * level, variance * slope
    waves = Exponentials(variance * weights, rates, *by_place)
    return _aliased(waves, inputs) if inputs.step and node.definition.is_cycle else waves


def _aliased(waves: Exponentials, inputs: Inputs) -> Exponentials:
    """Joins waves that a grid can't tell apart: a week has only four on daily rows, however sharp it is."""
    full = math.tau / inputs.step
    frequencies = waves.rates.imag % full
    is_mirrored = frequencies > full / 2
    rates = waves.rates.real + 1j * np.where(is_mirrored, full - frequencies, frequencies)
    _, firsts, places = np.unique(np.round(rates * inputs.reach, 8), return_index=True, return_inverse=True)
    gather = places[:, None] == np.arange(len(firsts))
    weights, levels, slopes = (
        np.where(is_mirrored, part.conj(), part) @ gather for part in (waves.weights, waves.levels, waves.slopes)
    )
    return Exponentials(weights, rates[firsts], levels, slopes)


def _times(first: Exponentials, second: Exponentials) -> Exponentials:
    """Re a · Re b is the real part of ½(ab + a·conj b), and of a single wave if either is real."""

    def plain(a: Exponentials, b: Exponentials, scale: float = 1.0) -> Exponentials:
        def by_product_rule(of_a: np.ndarray, of_b: np.ndarray) -> np.ndarray:
            both = of_a[:, :, None] * b.weights + a.weights[:, None] * of_b[:, None, :]
            return scale * both.reshape(len(both), -1)

        weights, rates = scale * np.outer(a.weights, b.weights).ravel(), np.add.outer(a.rates, b.rates).ravel()
        return Exponentials(weights, rates, by_product_rule(a.levels, b.levels), by_product_rule(a.slopes, b.slopes))

    a_real, b_real = (
        Exponentials(*(p.real.astype(complex) for p in _chosen(w, w.rates.imag == 0))) for w in (first, second)
    )
    a, b = (_chosen(waves, waves.rates.imag != 0) for waves in (first, second))
    both = _joined([b, Exponentials(*(part.conj() for part in b))])
    return _joined([plain(a_real, second), plain(a, b_real), plain(a, both, 0.5)])


def _chosen(waves: Exponentials, mask: np.ndarray) -> Exponentials:
    return Exponentials(*(part[..., mask] for part in waves))


def _joined(parts: list[Exponentials]) -> Exponentials:
    return Exponentials(*(np.concatenate(same, axis=-1) for same in zip(*parts, strict=True)))
