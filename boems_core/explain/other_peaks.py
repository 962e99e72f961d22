"""Periods other than the fitted one that would suit the data nearly as well."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.fitting.newton import TrustRegion
from boems_core.gp.fitting.starts import harmonics
from boems_core.gp.surface import FAILURES, Interval, Surface
from boems_core.kernels.tree import leaves

NEARLY_AS_LIKELY = math.log(10)
SAME_PERIOD = 0.02
"""Two cycles of one model whose periods differ by less than this share are told as one."""
# Any cycle also repeats after twice its period, so a multiple must come closer to count as a rival.
_AS_LIKELY = math.log(2)
_WORTH_A_CLIMB = 15.0  # in log posterior
_CLIMBING_STEPS = 6


class RivalPeriod(NamedTuple):
    period: Interval
    """In its input's coordinates."""
    odds: float
    """For the rival."""


def rival_period(surface: Surface, place: int) -> RivalPeriod | None:
    """The best other peak along the period at `place`, if it is nearly as likely as the mode."""
    dim, own = surface.layout.slots[place].node.dim or 0, surface.mode[place]
    longest = math.log(np.ptp(surface.problem.rows.x[:, dim]) / 1.3)
    cycles = [leaf["period"] for leaf in leaves(surface.layout.tree) if leaf.definition.is_cycle and leaf.dim == dim]
    if own > longest or np.isclose(cycles, math.exp(own), rtol=SAME_PERIOD).sum() > 1:
        return None
    others = [period for period in cycles if not math.isclose(period, math.exp(own))]
    apart, peaks = 3 * math.sqrt(surface.covariance[place, place]), {}
    for start in _other_periods(surface, place, dim):
        is_new = abs(start[place] - own) > apart and not np.isclose(others, math.exp(start[place]), SAME_PERIOD).any()
        if is_new and start[place] < longest and surface.log_posterior(start) > surface.peak[0] - _WORTH_A_CLIMB:
            with suppress(*FAILURES), np.errstate(all="ignore"):
                theta, gain, covariance = _climbed(surface, start)
                ratio = math.exp(theta[place] - own)
                is_multiple = ratio > 1.5 and math.isclose(ratio, round(ratio), rel_tol=SAME_PERIOD)
                is_apart = abs(theta[place] - own) > apart and abs(theta[place] - start[place]) < 0.1
                if is_apart and gain > -(_AS_LIKELY if is_multiple else NEARLY_AS_LIKELY):
                    peaks[gain] = Interval.normal(theta[place], math.sqrt(covariance[place, place]))
    if not peaks:
        return None
    period = peaks[max(peaks)].mapped(math.exp).times(float(surface.model.scaling.x_scale[dim]))
    return RivalPeriod(period, math.exp(min(max(peaks), 30)))


def _climbed(surface: Surface, start: Floats) -> tuple[Floats, float, Floats]:
    """The nearest peak, the log of its odds against the mode's, and its covariance."""
    region = TrustRegion(surface.likelihood, surface.prior, start)
    for _ in range(_CLIMBING_STEPS):
        if region.promise > 0.05:
            region.step()
    curvatures = (region.point.curvature() + surface.prior.curvature, surface.peak[1])
    theirs, ours = (np.linalg.slogdet(curvature)[1] for curvature in curvatures)
    return (
        region.theta,
        region.value - surface.peak[0] - 0.5 * (theirs - ours),
        np.linalg.inv(curvatures[0]).astype(float),
    )


def _other_periods(surface: Surface, place: int, dim: int) -> list[Floats]:
    """The mode with a harmonic, a peak of the periodogram, or what the rows' own rhythm confuses it with."""
    problem, period = surface.problem, math.exp(surface.mode[place])
    periods, shortest = list(problem.clues[dim].periods), 0.0
    if dim == problem.time_input and problem.is_irregular:
        periods += [1 / abs(1 / period + way * beat) for beat in _beats(problem.rows.x[:, dim]) for way in (-1, 1)]
    elif dim == problem.time_input:
        shortest = 2 * problem.finest_step
    moved = [np.where(np.arange(len(surface.mode)) == place, math.log(one), surface.mode) for one in periods]
    return [one for one in moved + harmonics(surface.layout, surface.mode, place) if math.exp(one[place]) >= shortest]


def _beats(times: Floats) -> list[float]:
    """The strongest frequencies of the times themselves, such as a telescope's nights and seasons."""
    span = np.ptp(times)
    frequencies = np.arange(6, 6 * 4_000) / (6 * span)
    edges = np.linspace(times.min(), times.min() + 6 * span, 2**18 + 1)
    power = np.abs(np.fft.rfft(np.histogram(times, edges)[0]))[6 : 6 * 4_000] / len(times)
    tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]) & (power[1:-1] > 0.5))
    return frequencies[tops[np.argsort(-power[tops])[:3]]].tolist()
