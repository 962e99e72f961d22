"""The ask/tell optimizer for ordinary spaces."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from boems_core.bayesopt.acquisition import ACQUISITIONS
from boems_core.bayesopt.methods import METHODS, Situation
from boems_core.bayesopt.plan import DIRECTIONS, History, Plan, Trial
from boems_core.bayesopt.space import Point, Space, is_number
from boems_core.bayesopt.surrogate import columns_of
from boems_core.errors import InputError
from boems_core.gp.threads import one_thread
from boems_core.kernels.parse import parse_kernel

_LARGEST_VALUE = 1e150  # its square is still finite


class Optimizer:
    """Suggests points with `ask`, and learns their values from `tell`.

    space: a dict from each name to (low, high), (low, high, "log"), (low, high, "int"),
        (low, high, "int", "log") or a list of choices.
    method: "gp", "tpe", "random", "grid" or "manual".
    direction: "minimize" or "maximize".
    acquisition: for "gp": "ei", "pi", "ucb" or "thompson".
    kernel: for "gp": kernel text, such as "SE_1*PER_2". By default Matérn 5/2 on each parameter.
    noise: the standard deviation of the values' noise. 0 is exact, and None has it estimated.
    exploration: the margin of "ei" and "pi", or the width of "ucb", in standard deviations.
    initial: how many trials spread out before a model is used.
    """

    def __init__(
        self,
        space: Mapping[str, Any] | Space,
        method: str = "gp",
        direction: str = "minimize",
        *,
        acquisition: str = "ei",
        kernel: str | None = None,
        noise: float | None = None,
        exploration: float | None = None,
        initial: int | None = None,
        seed: int = 0,
    ) -> None:
        space = space if isinstance(space, Space) else Space.of(space)
        _check_choice("method", method, METHODS)
        _check_choice("direction", direction, DIRECTIONS)
        _check_choice("acquisition", acquisition, ACQUISITIONS)
        for name, amount in {"noise": noise, "exploration": exploration}.items():
            if amount is not None and not (is_number(amount) and 0 <= amount < _LARGEST_VALUE):
                raise InputError(f"'{name}' must be a number that is not negative, not {amount!r}.")
        for name, count in {"initial": initial or 0, "seed": seed}.items():
            if not isinstance(count, int | np.integer) or count < 0:
                raise InputError(f"'{name}' must be a whole number that is not negative, not {count!r}.")
        if kernel is not None:
            parse_kernel(kernel, columns_of(space))
        self._plan = Plan(space, method, direction, acquisition, kernel, noise, exploration, initial, seed)
        self._trials: list[Trial] = []
        self._pending: list[Point] = []
        self._known: Situation | None = None

    @property
    def trials(self) -> list[Trial]:
        """Each has a `point` and a `value`, which is None if it failed."""
        return list(self._trials)

    def ask(self) -> Point:
        """The next point to try. Asking again before telling gives another, for trials in parallel."""
        with one_thread():
            point = self._plan.space.decode(METHODS[self._plan.method].suggest(self._situation))
        self._pending.append(point)
        self._known = None
        return dict(point)

    def tell(self, point: Mapping[str, Any], value: float | None) -> None:
        """Any point of the space will do, asked for or not. None, NaN or infinity is a failed trial."""
        self._plan.space.encode(point)
        try:
            number = math.nan if value is None else float(value)
        except (TypeError, ValueError):
            raise InputError(f"A value is one number, or None for a failure, not {value!r}.") from None
        if point in self._pending:
            self._pending.remove(dict(point))
        self._trials.append(Trial(dict(point), number if abs(number) < _LARGEST_VALUE else None))
        self._known = None

    @property
    def best(self) -> Trial:
        """The trial to recommend. For "gp" with a `noise` above 0, it is the one that the model rates best."""
        now = self._situation
        if not now.history.successes:
            raise InputError("No trial has succeeded yet.")
        with one_thread():
            surrogate = now.surrogate if self._plan.method == "gp" and self._plan.noise else None
        return self._trials[int(np.argmax(surrogate.believed)) if surrogate else now.history.ranking[0]]

    @property
    def _situation(self) -> Situation:
        self._known = self._known or Situation(self._plan, History.of(self._plan, self._trials, self._pending))
        return self._known


def situation_of(optimizer: Optimizer) -> Situation:
    """What the method knows, for pictures. It is no part of the public interface."""
    return optimizer._situation


def _check_choice(what: str, value: str, options: Collection[str]) -> None:
    if value not in options:
        raise InputError(f"There is no {what} '{value}'. Choose from {', '.join(options)}.")
