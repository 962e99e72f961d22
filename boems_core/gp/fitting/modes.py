"""Finds a posterior mode: screens starts by their value, and gives each Newton step to the one that may end highest."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.newton import TrustRegion
from boems_core.gp.fitting.starts import Starts
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.solvers.interface import Solver, SolverPoint

# The most further starts when a parameter of this name is new.
_WORTH_STARTING = {"period": 3, "location": 3, "lengthscale": 2}
_MOST_REFUSALS = 2
_WORTH_A_RETRY = 0.25  # of the tolerance. A shorter step, if it succeeds, may lead on to longer ones.
_CREEP = 3  # steps
_FAR_BEHIND = 0.5  # in log likelihood for each row. Only a period is worth looking for then.
_OPTIMISM = 1.5  # a parabola tends to promise less than a far start gains
_WRONG_SCALE = 0.4  # in logs. A smaller error is left to Newton's steps.
_SMOOTHINGS = (1.0, 2.0, 4.0)  # in logs


def find_mode(
    task: FitTask, solver: Solver, layout: Layout, prior: NormalPrior, rng: np.random.Generator
) -> tuple[Floats, SolverPoint]:
    likelihood, effort, rows = solver.bind(layout), task.effort, task.problem.size
    starts = Starts(layout, prior, task.problem, task.noise.scale, task.clues, rng)

    def started(thetas: Iterable[Floats]) -> Iterator[TrustRegion]:
        return filter(None, (_started(likelihood, layout, prior, theta, rows) for theta in thetas))

    # A term that grows or changes may be too costly until it is smoother.
    nearest, is_length = starts.nearest(), [slot.parameter.name == "lengthscale" for slot in layout.slots]
    first = list(islice(started(nearest + np.append(is_length, False) * more for more in (0.0, *_SMOOTHINGS)), 1))
    is_far_behind = any(task.leader - one.point.value > _FAR_BEHIND * rows for one in first)
    names = starts.new_names & ({"period"} if is_far_behind else set(_WORTH_STARTING))
    count = min(max((_WORTH_STARTING[name] for name in names), default=0), effort.starts)
    ways = [starts.varied] * (count + effort.restarts // 2) + [starts.fresh] * (effort.restarts // 2)
    others = sorted(started(way(attempt) for attempt, way in enumerate(ways, 1)), key=lambda one: -one.value)
    if not (regions := [*first, *others][: effort.refined]):
        likelihood(nearest)  # which says why, if it can
        raise NumericalError("the covariance matrix is not positive definite at any start")
    best = climbed(regions, task)
    if effort.explores:
        for place in (place for place, slot in enumerate(layout.slots) if slot.parameter.name == "period"):
            best = climbed([best, *started(starts.harmonics(best.theta, place))], task)
        best = climbed([best, *started(starts.other_peaks(best.theta))], task)
    return best.theta, best.point


def _started(
    likelihood: Callable[[Floats], SolverPoint], layout: Layout, prior: NormalPrior, theta: Floats, rows: int
) -> TrustRegion | None:
    """With the overall scale that fits best, which has a closed form."""
    try:
        point = likelihood(theta)
        log_scale = math.log(max(point.misfit / rows, 1e-6)) if layout.scale_direction.any() else 0.0
        if abs(log_scale) < _WRONG_SCALE:
            return TrustRegion(likelihood, prior, theta, point)
        return TrustRegion(likelihood, prior, theta + log_scale * layout.scale_direction)
    except (NumericalError, OverflowError, ZeroDivisionError):
        return None


def climbed(regions: list[TrustRegion], task: FitTask) -> TrustRegion:
    """The highest of them, once none promises enough."""
    effort, needed = task.effort, task.evidence_to_beat
    for region in regions * effort.warm_up if len(regions) > 1 else ():
        region.step()
    reached: list[float] = []
    for _ in range(effort.steps):
        hopeful = max(regions, key=lambda region: region.value + _OPTIMISM * region.outlook)
        behind = task.leader - hopeful.point.value if needed is None else needed - hopeful.evidence
        worth = max(effort.tolerance, effort.share * behind)
        # Along a curved ridge the parabola keeps promising what the steps don't bring.
        creeps = len(regions) == 1 and len(reached) >= _CREEP and hopeful.value - reached[-_CREEP] < worth / 2
        if hopeful.outlook < worth or hopeful.refusals > _MOST_REFUSALS or creeps:
            break
        reached.append(hopeful.value)
        hopeful.step(_WORTH_A_RETRY * effort.tolerance)
    return max(regions, key=lambda region: region.value)
