"""Quick looks at a series, or at a model's errors, that say where a period or a changepoint may be."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.periodogram import binned, lomb_scargle

_PEAKS = 4
_BY_CHANCE = 0.2  # about one series in twenty then has such an error


@dataclass(frozen=True)
class Clues:
    """On one input, in standardized units, the likeliest first."""

    periods: tuple[float, ...] = ()
    period_strength: float = 0.0
    """The first period's power, over the most that white noise would typically reach."""
    locations: tuple[float, ...] = ()
    jumps: tuple[float, ...] = ()
    """The first location, if the error there is too large for chance."""


def _peaks(frequency: Floats, power: Floats) -> list[tuple[float, float]]:
    """(period, power) of the highest peaks."""
    tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    tops = tops[np.argsort(-power[tops], kind="stable")[:_PEAKS]]
    left, middle, right = power[tops - 1], power[tops], power[tops + 1]
    # The top of a parabola through three points: over many cycles, the grid alone is too coarse.
    shift = 0.5 * (left - right) / (left - 2 * middle + right)
    refined = frequency[tops] + shift * (frequency[tops + 1] - frequency[tops])
    return list(zip((1 / refined).tolist(), middle.tolist(), strict=True))


def data_clues(x: Floats, y: Floats, irregular: bool = False, own_noise: Floats | None = None) -> Clues:
    """If the times are `irregular`, cycles shorter than their usual gap are looked for too."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    if np.ptp(x) == 0:
        return Clues()
    # The most precise rows don't count for all, since the model misses something too.
    weights = None if own_noise is None else 1 / (own_noise[order] + np.quantile(own_noise, 0.3) + 1e-6)
    detrended = y - np.polynomial.Polynomial.fit(x, y, 1, w=None if weights is None else np.sqrt(weights))(x)
    # A wandering level buries cycles under slow waves, so look also with most of each last value taken out.
    memory = detrended[1:] @ detrended[:-1] / (detrended @ detrended or 1.0)
    whitened = error_clues(x[1:], detrended[1:] - memory * detrended[:-1], irregular)
    if irregular:
        spectrum = lomb_scargle(x, detrended, weights)
    else:
        spectrum = binned(x, detrended if weights is None else weights * detrended)
    plain = [period for period, _ in _peaks(*spectrum)]
    periods: list[float] = []
    for period in (p for pair in zip(plain, whitened.periods, strict=False) for p in pair):
        if all(abs(1 / period - 1 / other) * np.ptp(x) > 0.5 for other in periods):
            periods.append(period)
    locations = (_best_split(x, y), _best_split(x, detrended), *whitened.locations)
    return Clues(tuple(periods), whitened.period_strength, locations)


def error_clues(x: Floats, errors: Floats, irregular: bool = False) -> Clues:
    """From errors that would be white noise if the model were right."""
    order = np.argsort(x, kind="stable")
    x, errors = x[order], errors[order]
    frequency, power = (lomb_scargle if irregular else binned)(x, errors)
    if not (peaks := _peaks(frequency, power)):
        return Clues()
    jump = 1 + int(np.argmax(np.abs(errors[1:])))
    locations = (float(x[jump - 1 : jump + 1].mean()), _best_split(x, np.abs(errors)))
    chances = frequency[-1] * np.ptp(x) if irregular else len(x)
    jumps = locations[: int(errors[jump] ** 2 > 2 * np.log(len(x) / _BY_CHANCE))]
    return Clues(tuple(period for period, _ in peaks), peaks[0][1] / float(np.log(chances)), locations, jumps)


def _best_split(x: Floats, y: Floats) -> float:
    """Where the means before and after differ most, for their uncertainty."""
    before = np.arange(1, len(y))
    contrast = np.cumsum(y - y.mean())[:-1] ** 2 / (before * (len(y) - before))
    split = int(np.argmax(contrast))
    return float(x[split : split + 2].mean())
