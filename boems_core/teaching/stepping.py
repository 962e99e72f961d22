"""An optimization of a function of one or two inputs, one trial at a time, with what the method believes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from boems_core.arrays import Floats
from boems_core.bayesopt.acquisition import ACQUISITIONS
from boems_core.bayesopt.methods import METHODS, Situation
from boems_core.bayesopt.objectives import Objective
from boems_core.bayesopt.optimizer import Optimizer, situation_of
from boems_core.bayesopt.parzen import good_and_bad
from boems_core.bayesopt.plan import Trial
from boems_core.bayesopt.space import Point, Range
from boems_core.errors import InputError

MOST_TRIALS = 60
_GRID = {1: 300, 2: 45}


@dataclass(frozen=True, eq=False)
class Walk:
    """`options` are the Optimizer's. Curves are over `places`, which in two inputs is a flattened grid."""

    objective: Objective
    options: dict[str, Any]
    points: tuple[Point, ...] = field(default=())

    @classmethod
    def begun(cls, objective: Objective, options: dict[str, Any]) -> "Walk":
        walk = cls(objective, options, objective.starts)
        if np.isnan(walk.truth).all():
            raise InputError("The formula has no finite value in this range. Change one of them.")
        return walk

    def after(self, point: Point | None = None) -> "Walk":
        """One trial further: at `point`, or else where the method chooses."""
        return replace(self, points=(*self.points, point or self.next_point))

    @cached_property
    def _optimizer(self) -> Optimizer:
        objective = self.objective
        initial = objective.opening_trials(self.options["method"])
        optimizer = Optimizer(
            objective.space, direction=objective.direction, noise=objective.noise, initial=initial, **self.options
        )
        for index, point in enumerate(self.points):
            optimizer.tell(point, objective.measure(point, self.options["seed"], index))
        return optimizer

    @property
    def trials(self) -> list[Trial]:
        return self._optimizer.trials

    @cached_property
    def situation(self) -> Situation:
        return situation_of(self._optimizer)

    @cached_property
    def next_point(self) -> Point:
        return self.objective.space.decode(METHODS[self.situation.plan.method].suggest(self.situation))

    @cached_property
    def places(self) -> Floats:
        dims = len(self.objective.space)
        return np.stack(np.meshgrid(*[np.linspace(0, 1, _GRID[dims])] * dims), axis=-1).reshape(-1, dims)

    @property
    def ranges(self) -> list[Range]:
        return [parameter for parameter in self.objective.space.parameters if isinstance(parameter, Range)]

    @property
    def axes(self) -> list[Floats]:
        return [np.linspace(one.low, one.high, _GRID[len(self.ranges)]) for one in self.ranges]

    @cached_property
    def truth(self) -> Floats:
        values = [one.numbers_at(x) for one, x in zip(self.ranges, self.places.T, strict=True)]
        return self.objective.function(dict(zip(self.objective.space.names, values, strict=True)))

    @property
    def optimum(self) -> float:
        """The best true value on the grid."""
        sign = self.situation.plan.sign
        return float(sign * np.nanmax(sign * self.truth))

    @cached_property
    def belief(self) -> tuple[Floats, Floats] | None:
        """The Gaussian process's mean and standard deviation, if the method has one."""
        if self.situation.plan.method != "gp" or self.situation.surrogate is None:
            return None
        mean, std = self.situation.surrogate.predict(self.places)
        return self.situation.plan.sign * mean, std

    @cached_property
    def guides(self) -> dict[str, Floats]:
        """By name, the curves that choose the next point. The last is the one that is maximized."""
        now = self.situation
        if now.is_opening:
            return {}
        if now.plan.method == "tpe":
            good, bad = (np.exp(one.log_density(self.places)) for one in good_and_bad(now.plan.space, now.history))
            return {"density of the good trials": good, "density of the bad trials": bad, "their ratio": good / bad}
        if now.plan.method != "gp" or now.surrogate is None:
            return {}
        acquisition, values = (ACQUISITIONS[now.plan.acquisition], now.surrogate.acquisition(now.rng())(self.places))
        return {acquisition.title: np.exp(values) if acquisition.is_log else values}

    @property
    def moves(self) -> Floats:
        """The distance from each point to the next."""
        coords = np.reshape([list(point.values()) for point in self.points], (-1, len(self.ranges)))
        return np.linalg.norm(np.diff(coords, axis=0), axis=1)

    def point_at(self, *coords: float) -> Point:
        """The nearest point of the space."""
        values = (float(np.clip(value, one.low, one.high)) for one, value in zip(self.ranges, coords, strict=False))
        return dict(zip(self.objective.space.names, values, strict=True))
