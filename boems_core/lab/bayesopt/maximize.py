"""Finds the untried places where an acquisition function is highest."""

from collections.abc import Callable

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.lab.bayesopt.space import Space
from boems_core.lab.bayesopt.trials import History

_SCATTERED = 500
_NEAR_THE_BEST = 200
_STARTS = 6
_MOST_CALLS = 30
_DIFFERENCE = 1e-6


def shortlist(function: Callable[[Floats], Floats], space: Space, history: History, rng: np.random.Generator) -> Floats:
    """The places to choose from, the best first."""
    leaders = history.x[rng.choice(history.ranking[:3], _NEAR_THE_BEST)]
    steps = rng.normal(size=leaders.shape) * 10 ** rng.uniform(-2.3, -0.5, (_NEAR_THE_BEST, 1))
    scattered, near = (space.snap(x) for x in (rng.random((_SCATTERED, len(space))), np.clip(leaders + steps, 0, 1)))
    # Half of the starts come from each kind, so that not all climb the same hill.
    ranked = [x[np.lexsort((-function(x), ~history.is_clear(x)))] for x in (scattered, near)]
    starts = np.vstack([x[: _STARTS // 2] for x in ranked])
    candidates = np.vstack([space.snap(_climbed(function, starts, space)), *(x[:30] for x in ranked)])
    for pool in (candidates, scattered):
        if (is_new := history.is_new(pool)).any():
            return pool[is_new][np.argsort(-function(pool[is_new]), kind="stable")]
    # Every point has been tried, so one is repeated: if it can be, one that is not under way.
    return candidates[np.lexsort((-function(candidates), ~history.is_clear(candidates)))]


def _climbed(function: Callable[[Floats], Floats], starts: Floats, space: Space) -> Floats:
    """L-BFGS from all starts at once. One call gives every value and every finite difference."""
    axes = np.eye(len(space))[space.is_ordered]
    if not len(axes):
        return starts
    probes = np.vstack([np.zeros(len(space)), _DIFFERENCE * axes, -_DIFFERENCE * axes])

    def moved(free: Floats) -> Floats:
        x = starts.copy()
        x[:, space.is_ordered] = free.reshape(len(starts), -1)
        return x

    def loss(free: Floats) -> tuple[float, Floats]:
        values = function((moved(free)[:, None] + probes).reshape(-1, len(space))).reshape(len(starts), -1)
        ahead, behind = np.split(values[:, 1:], 2, axis=1)
        return -values[:, 0].sum(), (behind - ahead).ravel() / (2 * _DIFFERENCE)

    first = starts[:, space.is_ordered].ravel()
    options = {"maxfun": _MOST_CALLS, "ftol": 1e-5}
    from scipy.optimize import minimize  # slow to import, and every command loads this module

    return moved(minimize(loss, first, jac=True, bounds=[(0, 1)] * len(first), options=options).x)
