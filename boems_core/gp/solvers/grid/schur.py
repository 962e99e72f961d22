"""Schur's algorithm by doubling (Ammar and Gragg 1988): a stationary series' longest linear predictor, in n·log²n.

Each step turns the filters (A, B) into (A + ρB, z(ρA + B)). So m steps turn them into (PA + QB, z(Q̃A + P̃B)), for
polynomials P and Q of m coefficients, a tilde marking the reverse. These depend only on the next m terms of A and B
applied to the covariances, which are called `ahead` and `behind` here. A further series may ride along in those.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.linalg.blas import daxpy

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.interface import LostAccuracy

_MOST_PLAIN_STEPS = 400


class LinearPredictor(NamedTuple):
    filter: Floats
    """Turns the series, latest first, into the error of its last value."""
    variances: Floats
    """Of each value's error, when it is predicted from all those before."""
    errors: Floats
    """Those of the series, if one was given."""


def by_doubling(curve: Floats, series: Floats | None) -> LinearPredictor:
    both = np.array([curve] if series is None else [curve, series])
    variances, errors = [curve[0]], both[1:, 0].tolist()
    p, q = _doubled(both[:, 1:], both[:, :-1], variances, errors)
    return LinearPredictor(np.append(p, 0.0) + np.append(0.0, q), np.array(variances), np.array(errors))


def _doubled(ahead: Floats, behind: Floats, variances: list[float], errors: list[float]) -> Floats:
    """P and Q. It appends to the two lists."""
    steps = ahead.shape[1]
    if steps <= _MOST_PLAIN_STEPS:
        return _stepped(ahead, behind, variances, errors)
    half, length = steps // 2, next_fast_len(steps, real=True)
    first = _doubled(ahead[:, :half], behind[:, :half], variances, errors)
    padded = np.zeros((4, length))
    padded[:2, :half], padded[2:, 1 : half + 1] = first, first[::-1, ::-1]
    transfer = rfft(padded).reshape(2, 2, 1, -1)
    spectra = rfft(np.array([ahead, behind]), length)
    later = irfft(transfer[:, 0] * spectra[0] + transfer[:, 1] * spectra[1], length)[..., half:steps]
    p, q = rfft(_doubled(later[0], later[1], variances, errors), length)
    return irfft(p * transfer[0, :, 0] + q * transfer[1, :, 0], length)[:, :steps]


def _stepped(ahead: Floats, behind: Floats, variances: list[float], errors: list[float]) -> Floats:
    """The sequences are interleaved, and B is kept over a factor, so that a step is two calls that work in place."""
    steps, width = ahead.shape[1], 2 + len(ahead)
    size = steps * width
    a, b = np.zeros(size), np.zeros(2 * size)
    a[0] = b[size + 1] = factor = 1.0
    a.reshape(steps, width)[:, 2:], b[size:].reshape(steps, width)[:, 2:] = ahead.T, behind.T
    variance, entry, has_series = float(behind[0, 0]), a.item, width > 3
    first = variance
    for done in range(0, size, width):
        if not variance > 0:
            break
        reflection = -entry(done + 2) / variance
        daxpy(b, a, size, reflection * factor, size - done)
        factor *= 1.0 - reflection * reflection
        variances.append(variance := first * factor)
        daxpy(a, b, size, reflection / (factor or 1.0), 0, 1, size - done)
        if has_series:
            errors.append(entry(done + 3))
    if not variance > 0:
        raise LostAccuracy("the covariance matrix is not positive definite")
    return a.reshape(steps, width)[:, :2].T
