"""Explains a model's largest errors one at a time: as an outlier, a short run of them, or a jump of the level.

Setting a row aside is the same as giving it a free offset, which changes K⁻¹ by rank one. So nothing is refitted.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtr, ndtri, stdtrit

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.solvers.posterior import Posterior

_MOST_SHARE = 0.1
_REACH = 7  # rows on each side of an error in which its explanation may begin or end
# In units of a squared error: what a run and a jump must gain over a single row.
_PRICE_OF_RUN = 6.0
_PRICE_OF_JUMP = 3.0
_MOST_JUMPS = 12
_KEPT_FOR_SCALE = 0.9
_NEIGHBOURHOOD = 41
_LEVELS = 5
_CLEARLY_NOISIER = 1.3


class Pursued(NamedTuple):
    outliers: Indices
    jumps: list[int]
    """The first row after each, the clearest first."""
    errors: Floats
    """Standardized, of each row that is kept, given all the others."""


def pursue(posterior: Posterior, threshold: float) -> Pursued:
    """`threshold` is in standard deviations."""
    n, is_series = len(posterior.rows), posterior.rows.time_input is not None
    mean, variance = posterior.leave_one_out
    inverse = _Inverse(posterior, (posterior.rows.y - mean) / variance, 1 / variance)
    # The scale is estimated, so on few rows an error must be larger.
    limit = -stdtrit(max(n - 8, 4), ndtr(-threshold))
    noisier = _local_scale(inverse.errors(), mean, is_series)
    is_out, jumps = np.zeros(n, dtype=bool), list[int]()
    while is_out.sum() < max(_MOST_SHARE * n, 1) and len(jumps) < _MOST_JUMPS:
        errors = inverse.errors()
        scale = noisier * _scale((errors / noisier)[~is_out])
        sizes = np.where(is_out, 0.0, np.abs(errors) / scale)
        if sizes[worst := int(sizes.argmax())] <= limit:
            break
        first, stop = _explanation(inverse, worst, is_out, scale[worst]) if is_series else (worst, worst + 1)
        if stop is None:
            inverse.free((np.arange(n) >= first)[:, None])
            jumps.append(first)
        else:
            rows = first + np.flatnonzero(~is_out[first:stop])
            inverse.free(np.arange(n)[:, None] == rows)
            is_out[rows] = True
    return Pursued(np.flatnonzero(is_out), jumps, np.where(is_out, 0.0, inverse.errors() / noisier))


class _Inverse:
    """K⁻¹, less the directions that have been given a free offset."""

    def __init__(self, posterior: Posterior, weights: Floats, diagonal: Floats) -> None:
        self._posterior, self.weights, self._diagonal = posterior, weights, diagonal
        self._floor, self._freed = 1e-6 * diagonal, np.empty((len(weights), 0))

    def errors(self) -> Floats:
        return np.where(
            self._diagonal > self._floor, self.weights / np.sqrt(np.maximum(self._diagonal, self._floor)), 0.0
        )

    def times(self, columns: Floats) -> Floats:
        return self._posterior.solve(columns) - self._freed @ (self._freed.T @ columns)

    def gram(self, columns: Floats) -> Floats:
        seen = self._freed.T @ columns
        return self._posterior.gram(columns) - seen.T @ seen

    def free(self, columns: np.ndarray) -> None:
        for column in columns.T.astype(float):
            image = self.times(column)
            if (length := column @ image) > self._floor.min():
                self.weights = self.weights - image * (column @ self.weights) / length
                self._diagonal = self._diagonal - image**2 / length
                self._freed = np.column_stack([self._freed, image / np.sqrt(length)])


def _explanation(inverse: _Inverse, worst: int, is_out: np.ndarray, scale: float) -> tuple[int, int | None]:
    """The rows `first:stop` whose common offset best explains the error at `worst`. A jump has no stop."""
    n = len(is_out)
    low, high = max(worst - _REACH, 0), min(worst + _REACH + 1, n)
    # Column j is 1 from row low + j on, so the difference of two is a run.
    steps = (np.arange(n)[:, None] >= np.arange(low, high + 1)).astype(float)
    gram, along = inverse.gram(steps), steps.T @ inverse.weights / scale
    best: tuple[float, int, int | None] = (-np.inf, worst, worst + 1)
    for i, first in enumerate(range(low, high)):
        # One odd row at either end of the series is no new level yet.
        if (~is_out[:first]).sum() > _REACH // 2 and (~is_out[first:]).sum() > 1 and gram[i, i] > 1e-9:
            best = max(best, (along[i] ** 2 / gram[i, i] - _PRICE_OF_JUMP, first, None), key=lambda one: one[0])
        for j, stop in enumerate(range(low, high + 1)):
            if first <= worst < stop and (length := gram[i, i] + gram[j, j] - 2 * gram[i, j]) > 1e-9:
                gain = (along[i] - along[j]) ** 2 / length - _PRICE_OF_RUN * (stop - first > 1)
                best = max(best, (gain, first, stop), key=lambda one: one[0])
    return best[1:]


def _scale(errors: Floats) -> float:
    """The standard deviation of normal errors, from all but the largest. It is never quite zero."""
    kept, edge = np.sort(errors**2)[: int(np.ceil(_KEPT_FOR_SCALE * len(errors)))], ndtri(0.5 + _KEPT_FOR_SCALE / 2)
    share = 1 - 2 * edge * np.exp(-0.5 * edge**2) / np.sqrt(2 * np.pi) / _KEPT_FOR_SCALE
    return max(float(np.sqrt(kept.mean() / share)), 0.05)


def _local_scale(errors: Floats, predicted: Floats, is_series: bool) -> Floats:
    """At least 1: how much noisier than usual each row's stretch of time, or its level, is."""
    sizes = np.abs(errors)
    usual, local = np.median(sizes) or 1.0, np.zeros(len(sizes))
    if is_series:
        local = median_filter(sizes, min(_NEIGHBOURHOOD, len(sizes)), mode="reflect")
    for rows in np.array_split(np.argsort(predicted), np.clip(len(sizes) // 30, 1, _LEVELS)):
        local[rows] = np.maximum(local[rows], np.median(sizes[rows]))
    return np.where(local > _CLEARLY_NOISIER * usual, local / usual, 1.0)
