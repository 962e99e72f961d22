"""Finds a posterior mode: screens starts cheaply, races the best few, and finishes the winner."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.newton import Climber
from boems_core.gp.fitting.problem import solver_of
from boems_core.gp.fitting.starts import Starts
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.solvers.interface import Point

_SCREENED = 6
_RACERS = 3
_MOST_STEPS = 40
_RACE_STEPS = 8
_TOLERANCE = 0.03  # in log likelihood
# A fit stops when it expects to gain less than this share of its distance to the leader.
_HOPELESS = 0.03
_SAME_PEAK = 1.0  # in logs


def find_mode(task: FitTask, layout: Layout, prior: NormalPrior, rng: np.random.Generator) -> tuple[Floats, Point]:
    likelihood = solver_of(task.problem).bind(layout)
    starts = Starts(layout, prior, task.problem, task.noise, task.clues, rng)
    rows = task.problem.size
    nearest = _rescaled(likelihood, layout, prior, starts.nearest(), rows)
    if task.polishes and (alone := list(_climbers(likelihood, prior, [nearest]))):
        best = _race(alone, -math.inf)
        return best.theta, best.point
    others = [
        _rescaled(likelihood, layout, prior, (starts.varied if i <= _SCREENED * 2 // 3 else starts.fresh)(i), rows)
        for i in range(1, _SCREENED + 1)
    ]
    climbers = list(islice(_climbers(likelihood, prior, [nearest, *sorted(others, key=lambda s: -s[0])]), _RACERS))
    if not climbers:
        raise NumericalError("the covariance matrix is not positive definite at any start")
    best = _race(climbers, task.leader)
    if task.thorough:
        for place in (place for place, slot in enumerate(layout.slots) if slot.parameter.name == "period"):
            further = [_rescaled(likelihood, layout, prior, one, rows) for one in starts.harmonics(best.theta, place)]
            best = _race([best, *_climbers(likelihood, prior, further)], task.leader)
        further = [_rescaled(likelihood, layout, prior, theta, rows) for theta in starts.other_peaks(best.theta)]
        best = _race([best, *_climbers(likelihood, prior, further)], task.leader, known_peak=best.theta)
    return best.theta, best.point


def _climbers(
    likelihood: Callable[[Floats], Point], prior: NormalPrior, starts: list[tuple[float, Floats]]
) -> Iterator[Climber]:
    for value, theta in starts:
        if value > -math.inf:
            with suppress(NumericalError):
                yield Climber(likelihood, prior, theta)


def _rescaled(
    likelihood: Callable[[Floats], Point], layout: Layout, prior: NormalPrior, theta: Floats, rows: int
) -> tuple[float, Floats]:
    """The start with the overall scale that fits best, which has a closed form, and its log posterior."""
    try:
        point = likelihood(theta)
    except (NumericalError, OverflowError, ZeroDivisionError):
        return -math.inf, theta
    log_scale = math.log(max(point.misfit / rows, 1e-6)) if layout.scale_direction.any() else 0.0
    moved = theta + log_scale * layout.scale_direction
    gain = 0.5 * (point.misfit * (1.0 - math.exp(-log_scale)) - rows * log_scale)
    return point.value + gain + prior.log_density(moved), moved


def _race(climbers: list[Climber], leader: float, known_peak: Floats | None = None) -> Climber:
    for step in range(_MOST_STEPS):
        moving = [
            climber
            for climber in climbers
            if climber.promise > max(_TOLERANCE, _HOPELESS * (leader - climber.point.value))
        ]
        if not moving:
            break
        for climber in moving:
            climber.step()
        climbers.sort(key=lambda climber: -climber.value)
        # Those behind stay while their pace could still carry them past the first.
        patience = max(0, _RACE_STEPS - step) / 2
        first = climbers[0]
        climbers[1:] = [
            other
            for other in climbers[1:]
            if (step < 1 or other.value + patience * other.promise > first.value + _TOLERANCE)
            and (known_peak is None or np.abs(other.theta - known_peak).max() > _SAME_PEAK)
        ]
    return climbers[0]
