"""An optimization of a function of one or two inputs, one trial at a time, with what the method believes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.numerals import numeral
from boems_core.gp.acquisition import ACQUISITIONS
from boems_core.lab.bayesopt.methods import METHODS, Situation, candidates
from boems_core.lab.bayesopt.objectives import Objective
from boems_core.lab.bayesopt.optimizer import Optimizer, situation_of
from boems_core.lab.bayesopt.optimum import true_optimum
from boems_core.lab.bayesopt.parzen import good_and_bad
from boems_core.lab.bayesopt.space import Point, Range
from boems_core.lab.bayesopt.trials import Trial, nearest

MOST_TRIALS = 60
_GRID = {1: 300, 2: 45}
_TICKS = 10_000
_LEVEL = 0.01  # a smaller share of a curve's height does not show
_INVISIBLE = 3.0  # in logs, below a peak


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

    def after(self) -> "Walk":
        """One trial further, where the method chooses."""
        return self.through([self.next_point])

    def through(self, points: Sequence[Point]) -> "Walk":
        return replace(self, points=(*self.points, *points))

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

    @cached_property
    def optimum(self) -> float | None:
        """None if the function has no finite one."""
        return true_optimum(self.objective)

    @property
    def best_trials(self) -> list[Trial | None]:
        """After each trial, the one with the best reading so far; None until one has a value."""
        sign, best, found = self.situation.plan.sign, None, []
        for trial in self.trials:
            if trial.value is not None and (best is None or sign * trial.value > sign * (best.value or 0.0)):
                best = trial
            found.append(best)
        return found

    @property
    def best(self) -> Trial | None:
        return self.best_trials[-1] if self.points else None

    def true_value(self, trial: Trial | None) -> float:
        return float(self.objective.function(trial.point)) if trial else np.nan

    def outcome(self, truth: bool, whose: str = "The") -> str:
        """The best trial in words. Without `truth`, it tells only what the method could know."""
        failures, best = sum(value is None for _, value in self.trials), self.best
        if best is None:
            said = ["No sample has a value yet."]
        else:
            place = ", ".join(f"{name} = {numeral(value)}" for name, value in best.point.items())
            said = [
                f"{whose} best {'reading' if self.objective.noise else 'value'} is {numeral(best.value)}, at {place}."
            ]
            if self.objective.noise:
                said.append(
                    f"Readings have noise of ±{numeral(self.objective.noise)}, so the best one tends to flatter."
                )
                said += [f"The true value there is {numeral(self.true_value(best))}."] * truth
        if truth and self.optimum is None:
            said.append("The function has a pole in this range, and so no finite optimum.")
        elif truth:
            said.append(f"The true optimum is {numeral(self.optimum)}.")
        if failures:
            said.append(f"{failures} of {len(self.trials)} trials failed, where the function has no value.")
        return " ".join(said)

    @cached_property
    def belief(self) -> tuple[Floats, Floats] | None:
        """The Gaussian process's mean and standard deviation, if the method has one."""
        if self.situation.plan.method != "gp" or self.situation.surrogate is None:
            return None
        mean, std = self.situation.surrogate.predict(self.places)
        return self.situation.plan.sign * mean, std

    @cached_property
    def candidates(self) -> Floats:
        """The untried places that the method chooses from, its choice first. There are none without a model."""
        found = candidates(self.situation)
        return found[self.situation.history.is_new(found)]

    @cached_property
    def guides(self) -> dict[str, Floats]:
        """By name, the curves that choose the next point, over `places` and then `candidates`. The last decides."""
        now, x = self.situation, np.vstack([self.places, self.candidates])
        if not len(self.candidates):
            return {}
        if now.plan.method == "tpe" or now.surrogate is None:
            good, bad = (np.exp(one.log_density(x)) for one in good_and_bad(now.plan.space, now.history))
            return {"density of the good trials": good, "density of the bad trials": bad, "their ratio": good / bad}
        acquisition = ACQUISITIONS[now.plan.acquisition]
        values = now.surrogate.acquisition(now.rng(), now.history.pending)(x)
        if acquisition.is_log and values.max() - values[len(self.places)] > _INVISIBLE:
            return {f"log of the {acquisition.title.lower()}": values}
        if acquisition.is_log:
            return {acquisition.title.lower(): np.exp(values)}
        bound = f"{'lower' if self.seeks_lowest_guide else 'upper'} confidence bound"
        name = "random draw from the surrogate" if acquisition.samples else bound
        return {name: now.plan.sign * now.surrogate.as_gain(values)}

    @property
    def seeks_lowest_guide(self) -> bool:
        """A bound or a draw is shown in the function's own units, so it is minimized if the function is."""
        plan = self.situation.plan
        return plan.method == "gp" and plan.sign < 0 and not ACQUISITIONS[plan.acquisition].is_log

    @property
    def reason(self) -> str:
        """Why the next point is where it is."""
        if not self.guides:
            return "chosen without a model"
        name, values = [*self.guides.items()][-1]
        heights, count = -values if self.seeks_lowest_guide else values, len(self.candidates)
        if self.situation.plan.method == "tpe":
            return f"where good trials most outweigh bad ones, among {count} random draws"
        if np.ptp(heights) <= _LEVEL * np.abs(heights).max() * ACQUISITIONS[self.situation.plan.acquisition].is_log:
            return f"one of many at which the {name} is about the same"
        best, top = (
            "lowest" if self.seeks_lowest_guide else "highest",
            self.places[heights[: len(self.places)].argmax()],
        )
        if heights[len(self.places)] >= heights.max() - _LEVEL * (heights.max() - np.median(heights)):
            return f"where the {name} is {best}"
        is_tried = nearest(top[None], self.situation.history.x)[0] < 1 / _GRID[len(top)]
        return f"the best of {count} candidates" + f". The {name} is {best} at a point that has been tried" * int(
            is_tried
        )

    @property
    def moves(self) -> Floats:
        """The distance from each point to the next."""
        coords = np.reshape([list(point.values()) for point in self.points], (-1, len(self.ranges)))
        return np.linalg.norm(np.diff(coords, axis=0), axis=1)

    def point_at(self, *coords: float) -> Point:
        """The nearest point of the space."""
        values = (float(np.clip(value, one.low, one.high)) for one, value in zip(self.ranges, coords, strict=False))
        return dict(zip(self.objective.space.names, values, strict=True))

    def spelled(self, points: Sequence[Point]) -> str:
        """For an address: each coordinate in ten-thousandths of its range, which is finer than a click."""
        return "_".join(".".join(f"{x * _TICKS:.0f}" for x in self.objective.space.encode(p)) for p in points)

    def points_in(self, text: str) -> list[Point]:
        """Those that `spelled` wrote. Anything else is passed over."""
        place = re.compile(r"\.".join(["[0-9]{1,5}"] * len(self.ranges)))
        ticks = [np.array(one.split("."), dtype=float) for one in text.split("_") if place.fullmatch(one)]
        return [self.objective.space.decode(one / _TICKS) for one in ticks]


def who_leads(own: Walk, rival: Walk) -> str:
    """By the true value at each one's best reading, since a lucky reading is no better point."""
    sign = own.situation.plan.sign
    mine, theirs = (np.nan_to_num(sign * w.true_value(w.best), nan=-np.inf) for w in (own, rival))
    if mine == theirs:
        return "You and the optimizer are level."
    basis = ", by the true value at the best reading" if own.objective.noise else ""
    return f"{'You lead' if mine > theirs else 'The optimizer leads'}{basis}."
