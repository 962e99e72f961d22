"""Stationary kernels as sums of damped waves, k(d) = Re Σ weight·exp(−rate·d), which a state-space solver needs.

A kernel's `form` takes the longest distance that matters, the error that is allowed, and its shape parameters.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lstsq
from scipy.special import ive

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.kernels.formulas import SLOPE_MEMORY, Shaped

Complexes = NDArray[np.complex128]

_MOST_HARMONICS = 400


class Exponentials(NamedTuple):
    """The derivative by the i-th parameter's logarithm is Re Σ (levels[i] + slopes[i]·d)·exp(−rate·d)."""

    weights: Complexes
    rates: Complexes
    levels: Complexes
    slopes: Complexes


Form = Callable[..., Exponentials]


def _stretched(weights: Complexes, rates: Complexes, lengthscale: float) -> Exponentials:
    """From the weights and rates at a lengthscale of 1."""
    rates = rates / lengthscale
    return Exponentials(weights, rates, np.zeros((1, len(rates)), complex), (weights * rates)[None])


def white(reach: float, tolerance: float) -> Exponentials:
    """Nothing passes from one row to another."""
    return Exponentials(*np.zeros((2, 0), complex), *np.zeros((2, 0, 0), complex))


def matern12(reach: float, tolerance: float, lengthscale: float) -> Exponentials:
    return _stretched(np.ones(1, complex), np.ones(1, complex), lengthscale)


def matern32(reach: float, tolerance: float, lengthscale: float) -> Exponentials:
    """(1 + x)·exp(−x) is the residue at a double pole, which the trapezoid rule takes on a circle around it."""
    circle = _half_circle(0.01, tolerance, fewest=1)
    return _stretched((1 - 1 / circle) / len(circle), math.sqrt(3.0) * (1 + circle), lengthscale)


def matern52(reach: float, tolerance: float, lengthscale: float) -> Exponentials:
    """Likewise (1 + x + x²/3)·exp(−x), at a triple pole."""
    circle = _half_circle(0.08, tolerance, fewest=2)
    weights = (1 - 1 / circle + 2 / (3 * circle**2)) / len(circle)
    return _stretched(weights, math.sqrt(5.0) * (1 + circle), lengthscale)


def damped_trend(reach: float, tolerance: float, lengthscale: float) -> Exponentials:
    weights = np.array([1, -SLOPE_MEMORY], complex) / (1 - SLOPE_MEMORY)
    return _stretched(weights, np.array([1, 1 / SLOPE_MEMORY], complex), lengthscale)


def _half_circle(radius: float, tolerance: float, fewest: int) -> Complexes:
    """A smaller radius needs fewer points, but makes larger weights, which cancel. Ours keep them below 100."""
    count = max(math.ceil(math.log(max(tolerance, 1e-13)) / (2 * math.log(radius))), fewest)
    return np.asarray(radius * np.exp(1j * math.pi * (np.arange(count) + 0.5) / count), complex)


def periodic(reach: float, tolerance: float, lengthscale: float, period: float) -> Exponentials:
    """Its Fourier series, whose weights are Bessel functions."""
    sharpness = lengthscale**-2
    count = 16 + 8.5 / lengthscale  # past this harmonic, all is below rounding
    if count > _MOST_HARMONICS:
        raise NumericalError("a cycle has too much detail")
    harmonics = np.arange(int(count))
    bessel = ive(np.arange(-1, len(harmonics) + 1), sharpness)
    both_signs = np.where(harmonics, 2.0, 1.0)
    weights = both_signs * bessel[1:-1]
    by_lengthscale = sharpness * both_signs * (2 * bessel[1:-1] - bessel[:-2] - bessel[2:])
    rates, none = 1j * harmonics * (math.tau / period), np.zeros(len(harmonics), complex)
    kept = slice(max(np.count_nonzero(np.cumsum(weights[::-1]) > tolerance), 1))
    levels, slopes = np.array([by_lengthscale, none]), np.array([none, weights * rates])
    return Exponentials(weights[kept] + 0j, rates[kept], levels[:, kept], slopes[:, kept])


@dataclass(frozen=True)
class Fitted:
    """The form of a smooth formula whose first parameter is its lengthscale, fitted to it by a matrix pencil.

    Over a few lengthscales the waves come out undamped, and are as few as the kernel's columns would be. Over
    many they are damped, and their number stops growing: six of them give SE to ten digits at any distance.
    """

    formula: Callable[..., Shaped]

    def __call__(self, reach: float, tolerance: float, lengthscale: float, *shape: float) -> Exponentials:
        # Rounded, so that one fit serves many lengthscales.
        octaves = math.ceil(2 * math.log2(max(reach / lengthscale, 1e-4))) / 2
        digits = min(max(math.ceil(-math.log10(tolerance)), 1), 13)
        weights, rates, levels, slopes = _fit(self.formula, shape, octaves, digits)
        own = _stretched(weights, rates, lengthscale)
        return own._replace(
            levels=np.vstack([own.levels, levels]), slopes=np.vstack([own.slopes, slopes / lengthscale])
        )


def _graded(reach: float, count: int) -> Floats:
    """Distances that crowd at both ends, and thin out in proportion past a lengthscale."""
    shares = np.sin(np.linspace(0.0, math.pi / 2, count)) ** 2
    return 0.5 * np.sinh(shares * math.asinh(2 * reach))


@lru_cache(maxsize=64)
def _pencil(formula: Callable[..., Shaped], shape: tuple[float, ...], octaves: float) -> tuple[Floats, Floats]:
    """The sizes of the directions of k(a + b), largest first, and −k′(a + b) between those directions."""
    half = _graded(2.0**octaves / 2, 28 + 3 * max(int(octaves), 0))
    distances = half[:, None] + half
    values, derivatives = formula(distances, 1.0, *shape)
    sizes, directions = np.linalg.eigh(values)
    order = np.argsort(-np.abs(sizes))
    falls = derivatives()[0] / np.maximum(distances, 1e-300)
    return sizes[order], directions[:, order].T @ falls @ directions[:, order]


@lru_cache(maxsize=1024)
def _fit(formula: Callable[..., Shaped], shape: tuple[float, ...], octaves: float, digits: int) -> Exponentials:
    """At a lengthscale of 1, with the derivatives by the other parameters. Twelve digits are about the most."""
    sizes, falls = _pencil(formula, shape, octaves)
    distances, tolerance = _graded(2.0**octaves, 3 * len(sizes)), 10.0**-digits
    values, derivatives = formula(distances, 1.0, *shape)
    fewest = max(int(np.sum(np.abs(sizes) > max(30 * tolerance, 1e-14 * sizes[0]))), 1)
    fits = []
    for count in range(fewest, min(fewest + 5, len(sizes))):
        scale = np.sqrt(np.abs(sizes[:count])) + 1e-150
        rates = np.linalg.eigvals(falls[:count, :count] / np.outer(np.copysign(scale, sizes[:count]), scale)) + 0j
        rates = rates[(rates.imag >= 0) & (rates.real * distances[-1] > -5)]
        waves = np.exp(-np.outer(distances, rates))
        weights = _least_squares(waves, values[:, None])[0]
        fits.append((float(np.abs((waves @ weights).real - values).max()), weights, rates, waves))
        if fits[-1][0] <= tolerance:
            break
    error, weights, rates, waves = min(fits, key=lambda fit: fit[0])
    if not error <= max(100 * tolerance, 1e-9):
        raise NumericalError("a kernel is no short sum of waves at these values")
    if not shape:
        return Exponentials(weights, rates, *np.zeros((2, 0, len(rates)), complex))
    both = _least_squares(np.hstack([waves, waves * distances[:, None]]), np.transpose(derivatives()[1:]))
    return Exponentials(weights, rates, *np.hsplit(both, 2))


def _least_squares(waves: Complexes, targets: Floats) -> Complexes:
    """For each column of `targets`, the weights with which the real part of the waves comes nearest."""
    sizes = np.abs(waves).max(axis=0, initial=1e-300)
    basis = (waves.conj() / sizes).view(float)
    found = lstsq(basis, targets, cond=1e-15, lapack_driver="gelsy", check_finite=False)[0]
    return np.ascontiguousarray(found.T).view(complex) / sizes
