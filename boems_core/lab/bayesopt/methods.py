"""The table of methods. Each maps the trials so far to the next place, and keeps no state."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError, NumericalError
from boems_core.gp.threads import one_thread
from boems_core.lab.bayesopt.maximize import shortlist
from boems_core.lab.bayesopt.parzen import good_and_bad
from boems_core.lab.bayesopt.response_surface import ResponseSurface
from boems_core.lab.bayesopt.space import Point
from boems_core.lab.bayesopt.trials import History, TrialPlan, nearest
from boems_core.lab.bayesopt.wild import BESIDE

_DRAWS = 400
_TPE_CANDIDATES = 24
_FINEST_GRID = 2**12
_SMALLEST_BATCH_WITH_A_LEAD = 3  # a smaller one has too few points left to explore with
MAX_BATCH = 200


@dataclass(frozen=True, eq=False)
class Situation:
    plan: TrialPlan
    history: History

    def rng(self) -> np.random.Generator:
        """The same numbers at each call."""
        return np.random.default_rng([self.plan.seed, len(self.history)])

    def awaiting(self, place: Floats) -> "Situation":
        """With one more trial under way. The models rest on the results alone, so those that are fitted stay."""
        other = Situation(self.plan, replace(self.history, pending=np.vstack([self.history.pending, place])))
        vars(other).update(vars(self) | vars(other))
        return other

    @cached_property
    def surrogate(self) -> ResponseSurface | None:
        try:
            return ResponseSurface(self.plan, self.history) if self.history.successes else None
        except NumericalError:
            return None

    @cached_property
    def predictor(self) -> ResponseSurface:
        """Of the values as they were told, without the liberties that steer a search."""
        return ResponseSurface(self.plan, self.history, self.surrogate or ResponseSurface(self.plan, self.history))

    @property
    def opening_trials(self) -> int:
        """How many trials spread out before a model has a say."""
        if self.plan.initial is not None:
            return self.plan.initial
        dims = len(self.plan.space)
        # TPE has no notion of what it has yet to see, so it must look around for longer.
        return dims + 6 if self.plan.method == "tpe" else min(2 * dims, dims + 4)

    @property
    def is_opening(self) -> bool:
        return len(self.history) < self.opening_trials or not self.history.successes

    def first_new(self, x: Floats) -> Floats:
        """If none is, the first that is not under way."""
        x = self.plan.space.snap(x)
        return x[np.argmax(self.history.is_new(x).astype(int) + self.history.is_clear(x))]


def _random(now: Situation) -> Floats:
    return now.first_new(now.rng().random((_DRAWS, len(now.plan.space))))


def _opening(now: Situation) -> Floats:
    """A Latin hypercube."""
    count, dims, rng = now.opening_trials, len(now.plan.space), np.random.default_rng(now.plan.seed)
    cells = rng.permuted(np.tile(np.arange(count), (dims, 1)), axis=1).T
    design = (cells + rng.random(cells.shape)) / max(count, 1)
    return now.first_new(np.vstack([design[len(now.history) :], _random(now)]))


def candidates(now: Situation) -> Floats:
    """The places that the plan's model rates, the best first. There are none if no model has a say."""
    if now.plan.method == "tpe" and not now.is_opening:
        good, bad = good_and_bad(now.plan.space, now.history)
        x = good.sample(_TPE_CANDIDATES, now.rng())
        return x[np.argsort(bad.log_density(x) - good.log_density(x))]
    if now.plan.method != "gp" or now.is_opening or now.surrogate is None:
        return now.history.x[:0]
    rng = now.rng()
    return shortlist(now.surrogate.acquisition(rng, now.history.pending), now.plan.space, now.history, rng)


def _gp(now: Situation) -> Floats:
    """A result that is too good for the model to trust is first put to the test, by one trial beside it."""
    space, history = now.plan.space, now.history
    wild = [] if now.is_opening or now.surrogate is None else now.surrogate.wild.tolist()
    for row in takewhile(wild.__contains__, history.ranking):
        place, others = history.x[[row]], np.vstack([np.delete(history.x, row, axis=0), history.pending])
        steps = now.rng().uniform(-BESIDE / 3, BESIDE / 3, (_DRAWS, len(space))) * space.is_ordered
        test = now.first_new(np.clip(place + steps, 0, 1))
        if nearest(place, test[None])[0] <= BESIDE < nearest(place, others)[0]:
            return test
    return found[0] if len(found := candidates(now)) else _opening(now)


def _gp_best_guess(now: Situation) -> Floats:
    """Where the mean is highest. Left to the acquisition, a batch would circle that point and never try it."""
    if now.is_opening or (surrogate := now.surrogate) is None or len(now.history.pending):
        return _gp(now)
    return shortlist(lambda x: surrogate.predict(x)[0] / surrogate.scale, now.plan.space, now.history, now.rng())[0]


def _tpe(now: Situation) -> Floats:
    return _opening(now) if now.is_opening else now.first_new(np.vstack([candidates(now), _random(now)]))


def _grid(now: Situation) -> Floats:
    """3 values of each parameter, in random order, then 5, 9 and so on: a grid that needs no budget."""
    space, rng, cells = now.plan.space, now.rng(), 2
    while True:
        lattice = rng.integers(cells + 1, size=(_DRAWS, len(space))) / cells
        x = now.first_new(np.where(space.is_ordered, lattice, rng.random(lattice.shape)))
        if now.history.is_new(x[None])[0] or cells >= _FINEST_GRID:
            return x
        cells *= 2


def _manual(now: Situation) -> Floats:
    raise InputError("With the method 'manual' you choose each point yourself, and only call tell.")


@dataclass(frozen=True)
class Method:
    title: str
    suggest: Callable[[Situation], Floats] = field(repr=False)
    lead_batch: Callable[[Situation], Floats] | None = field(default=None, repr=False)
    """For the first point of a batch, if that is chosen in another way."""


METHODS = {
    "gp": Method("Gaussian process", _gp, _gp_best_guess),
    "tpe": Method("TPE", _tpe),
    "random": Method("Random", _random),
    "grid": Method("Grid", _grid),
    "manual": Method("Manual", _manual),
}


def next_points(now: Situation, count: int) -> tuple[list[Point], Situation]:
    """A batch of `count` by the plan's method, and the situation while it is under way."""
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_BATCH:
        raise InputError(f"A batch has a whole number of points from 1 to {MAX_BATCH}, not {count!r}.")
    method, space, points = METHODS[now.plan.method], now.plan.space, []
    lead = method.lead_batch if count >= _SMALLEST_BATCH_WITH_A_LEAD else None
    with one_thread():
        for suggest in [lead or method.suggest, *[method.suggest] * (count - 1)]:
            points.append(space.decode(suggest(now)))
            now = now.awaiting(space.encode(points[-1]))
    return points, now
