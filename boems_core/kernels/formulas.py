"""The shapes of the base kernels, at unit variance.

Each returns its value and a function giving the derivative by each parameter: by its logarithm, or for
a position by the position itself. Derivatives are deferred because many callers never ask for them.
"""

import math
from collections.abc import Callable

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.limits import UNRELATED

Shaped = tuple[Floats, Callable[[], tuple[Floats, ...]]]

# The distance of a row from itself. Its sign tells it from that of two rows with equal inputs.
SAME_ROW = -0.0

# Denormal numbers slow a Cholesky factorization tenfold, and products of small values would reach them.
_LOWEST_EXPONENT = -60.0

SLOPE_MEMORY = 0.01
"""A damped trend's slope fades over this share of its lengthscale, so a forecast levels off and does not return."""


def decay(exponent: Floats) -> Floats:
    return np.exp(np.maximum(exponent, _LOWEST_EXPONENT))


def squared_exponential(distance: Floats, lengthscale: float) -> Shaped:
    exponent = distance * distance * (-0.5 / lengthscale**2)
    value = decay(exponent)
    return value, lambda: (-2.0 * exponent * value,)


def rational_quadratic(distance: Floats, lengthscale: float, alpha: float) -> Shaped:
    base = 1.0 + distance * distance * (0.5 / (alpha * lengthscale**2))
    exponent = -alpha * np.log(base)
    value = decay(exponent)

    def derivatives() -> tuple[Floats, ...]:
        stretch = (alpha - alpha / base) * value
        return 2.0 * stretch, stretch + exponent * value

    return value, derivatives


def periodic(distance: Floats, lengthscale: float, period: float) -> Shaped:
    phase = distance * (2.0 * math.pi / period)
    exponent = (np.cos(phase) - 1.0) / lengthscale**2
    value = decay(exponent)
    return value, lambda: (-2.0 * exponent * value, phase * np.sin(phase) * value / lengthscale**2)


def matern12(distance: Floats, lengthscale: float) -> Shaped:
    scaled = distance / lengthscale
    value = decay(-scaled)
    return value, lambda: (scaled * value,)


def matern32(distance: Floats, lengthscale: float) -> Shaped:
    scaled = distance * (math.sqrt(3.0) / lengthscale)
    falloff = decay(-scaled)
    return (1.0 + scaled) * falloff, lambda: (scaled * scaled * falloff,)


def matern52(distance: Floats, lengthscale: float) -> Shaped:
    scaled = distance * (math.sqrt(5.0) / lengthscale)
    falloff = decay(-scaled)
    third = scaled * scaled / 3.0
    return (1.0 + scaled + third) * falloff, lambda: (third * (1.0 + scaled) * falloff,)


def damped_trend(distance: Floats, lengthscale: float) -> Shaped:
    """Matérn ½, less what rounds off its corner: an overdamped oscillator."""
    scaled = distance / lengthscale
    slow, quick = decay(-scaled) / (1 - SLOPE_MEMORY), decay(-scaled / SLOPE_MEMORY) / (1 - SLOPE_MEMORY)
    return slow - SLOPE_MEMORY * quick, lambda: (scaled * (slow - quick),)


def categorical(distance: Floats, contrast: float) -> Shaped:
    exponent = (distance != 0.0) * -contrast
    value = decay(exponent) * (distance < UNRELATED)
    return value, lambda: (exponent * value,)


def constant(distance: Floats) -> Shaped:
    return np.ones_like(distance), tuple


def white(distance: Floats) -> Shaped:
    return np.signbit(distance).astype(float), tuple


def linear(x: Floats, offset: float) -> Shaped:
    return x - offset, lambda: (np.full_like(x, -1.0),)


def gate(x: Floats, location: float, width: float, after: bool) -> Shaped:
    """The weight of one side of a changepoint: a logistic step, up if `after`, else down."""
    sign = 1.0 if after else -1.0
    position = np.clip(sign * (x - location) / width, 0.5 * _LOWEST_EXPONENT, -0.5 * _LOWEST_EXPONENT)
    value = 1.0 / (1.0 + np.exp(-position))

    def derivatives() -> tuple[Floats, ...]:
        slope = value * (1.0 - value)
        return slope * (-sign / width), -slope * position

    return value, derivatives


def by_kind(kinds: Floats, *ratios: float) -> Shaped:
    """The variance of each column of a calendar term: 1 for kind 0, and the i-th ratio for kind i."""
    value = np.array([1.0, *ratios])[kinds.astype(int)]
    return value, lambda: tuple(value * (kinds == kind) for kind in range(1, len(ratios) + 1))
