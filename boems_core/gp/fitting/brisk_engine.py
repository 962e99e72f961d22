"""Finds a posterior mode in few steps, for long series, where each is dear and the likelihood's peaks are sharp."""

import math
from collections.abc import Callable

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.newton import Climber
from boems_core.gp.fitting.problem import solver_of
from boems_core.gp.fitting.starts import Starts
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.solvers.interface import Point

# How many further starts are screened when a parameter of this name is new.
_SCREENED = {"period": 3, "location": 3, "lengthscale": 2}
_MOST_STEPS = 30
_MOST_REFUSALS = 2
_CREEP = 3  # steps
# A fit stops when it expects to gain less than this much log likelihood, or this share of its distance to the leader.
_ENOUGH, _ENOUGH_ON_A_LONG_GRID, _ENOUGH_WHEN_QUICK = (0.15, 0.2), (0.4, 0.35), (1.0, 0.2)
_FAR_BEHIND = 0.5  # for each row. Only a period is worth looking for then.
_OPTIMISM = 1.5
_WRONG_SCALE = 0.4  # in logs
_SMOOTHINGS = (1.0, 2.0, 4.0)  # in logs


def find_mode(task: FitTask, layout: Layout, prior: NormalPrior, rng: np.random.Generator) -> tuple[Floats, Point]:
    likelihood = solver_of(task.problem).bind(layout)
    starts = Starts(layout, prior, task.problem, task.noise, task.clues, rng)

    def started(theta: Floats) -> Climber | None:
        return _started(likelihood, layout, prior, theta, task.problem.size)

    # A term that grows or changes may be too costly until it is smoother.
    nearest, is_length = starts.nearest(), [slot.parameter.name == "lengthscale" for slot in layout.slots]
    smoother = (started(nearest + np.append(is_length, False) * more) for more in (0.0, *_SMOOTHINGS))
    climbers = [first] if (first := next(filter(None, smoother), None)) else []
    is_far_behind = first is not None and task.leader - first.point.value > _FAR_BEHIND * task.problem.size
    names = set() if task.polishes else starts.new_names & ({"period"} if is_far_behind else set(_SCREENED))
    count = max((_SCREENED[name] for name in names), default=0)
    if others := list(filter(None, (started(starts.varied(attempt + 1)) for attempt in range(count)))):
        climbers.append(max(others, key=lambda climber: climber.value))
    if not climbers:
        raise NumericalError("the covariance matrix is not positive definite at any start")
    best = _best_first(climbers, task)
    return best.theta, best.point


def _started(
    likelihood: Callable[[Floats], Point], layout: Layout, prior: NormalPrior, theta: Floats, rows: int
) -> Climber | None:
    try:
        point = likelihood(theta)
        log_scale = math.log(max(point.misfit / rows, 1e-6)) if layout.scale_direction.any() else 0.0
        if abs(log_scale) < _WRONG_SCALE:
            return Climber(likelihood, prior, theta, point, roughly=True)
        return Climber(likelihood, prior, theta + log_scale * layout.scale_direction, roughly=True)
    except (NumericalError, OverflowError, ZeroDivisionError):
        return None


def _best_first(climbers: list[Climber], task: FitTask) -> Climber:
    """Each step goes to the climber that may end highest."""
    usual, needed = _ENOUGH_ON_A_LONG_GRID if task.problem.plan.is_brisk else _ENOUGH, task.evidence_to_beat
    tolerance, share = _ENOUGH_WHEN_QUICK if task.quick else usual
    reached: list[float] = []
    for _ in range(_MOST_STEPS):
        hopeful = max(climbers, key=lambda climber: climber.value + _OPTIMISM * climber.outlook)
        behind = task.leader - hopeful.point.value if needed is None else needed - hopeful.evidence
        worth = max(tolerance, share * behind)
        # Along a curved ridge the parabola keeps promising what the steps don't bring.
        creeps = len(climbers) == 1 and len(reached) >= _CREEP and hopeful.value - reached[-_CREEP] < worth / 2
        if hopeful.outlook < worth or hopeful.refusals > _MOST_REFUSALS or (creeps and task.problem.plan.is_brisk):
            break
        reached.append(hopeful.value)
        hopeful.step()
    return max(climbers, key=lambda climber: climber.value)
