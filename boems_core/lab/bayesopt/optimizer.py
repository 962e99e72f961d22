"""The ask/tell optimizer for ordinary spaces."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np

from boems_core.base.declared import one_of
from boems_core.base.errors import InputError
from boems_core.base.seeds import Seed, seed_from
from boems_core.gp.acquisition import ACQUISITIONS
from boems_core.gp.threads import one_thread
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.written import Written, text_of
from boems_core.lab.bayesopt.methods import METHODS, Situation, next_points
from boems_core.lab.bayesopt.response_surface import SEARCH, columns_of
from boems_core.lab.bayesopt.space import Point, Space, is_number
from boems_core.lab.bayesopt.trials import DIRECTIONS, ELBOW_ROOM, History, Trial, TrialPlan, nearest

if TYPE_CHECKING:
    import pandas as pd

    Points: TypeAlias = Iterable[Mapping[str, Any]] | pd.DataFrame

_LARGEST_VALUE = 1e150  # its square is still finite


class Optimizer:
    """Suggests points with `ask`, and learns their values from `tell`.

    space: a dict from each name to (low, high), (low, high, "log"), (low, high, "int"),
        (low, high, "int", "log") or a list of choices.
    method: "gp", "tpe", "random", "grid" or "manual".
    direction: "minimize" or "maximize".
    acquisition: for "gp": "ei", "pi", "ucb" or "thompson".
    kernel: for "gp": kernel text, such as "SE_1*PER_2". By default Matérn 5/2 on each parameter.
        With "search", a kernel search adds to that one whenever the evidence clearly favours what it finds.
    noise: the standard deviation of the values' noise. 0 is exact, and None has it estimated.
    exploration: the margin of "ei" and "pi", or the width of "ucb", in standard deviations.
    initial: how many trials spread out before a model is used.

    >>> optimizer = Optimizer({"x": (0, 4)}, noise=0)
    >>> for _ in range(4):
    ...     batch = optimizer.ask(3)
    ...     optimizer.tell(batch, [(point["x"] - 1) ** 2 for point in batch])
    >>> round(optimizer.best.point["x"], 1), optimizer.history.shape
    (1.0, (12, 2))
    >>> mean, std = optimizer.predict({"x": 2})
    >>> round(mean)
    1
    """

    def __init__(
        self,
        space: Mapping[str, Any] | Space,
        method: str = "gp",
        direction: str = "minimize",
        *,
        acquisition: str = "ei",
        kernel: str | Written | None = None,
        noise: float | None = None,
        exploration: float | None = None,
        initial: int | None = None,
        seed: Seed = 0,
    ) -> None:
        space = space if isinstance(space, Space) else Space.of(space)
        method, direction = one_of("method", method, METHODS), one_of("direction", direction, DIRECTIONS)
        acquisition = one_of("acquisition", acquisition, ACQUISITIONS)
        for name, amount in {"noise": noise, "exploration": exploration}.items():
            if amount is not None and not (is_number(amount) and 0 <= amount < _LARGEST_VALUE):
                raise InputError(f"'{name}' must be a number that is not negative, not {amount!r}.")
        number = seed_from(seed)
        for name, count in {"initial": initial or 0, "seed": number}.items():
            if not isinstance(count, int | np.integer) or count < 0:
                raise InputError(f"'{name}' must be a whole number that is not negative, not {count!r}.")
        if kernel is not None and kernel != SEARCH:
            parse_kernel(kernel := text_of(kernel), columns_of(space))
        self._plan = TrialPlan(space, method, direction, acquisition, kernel, noise, exploration, initial, number)
        self._trials: list[Trial] = []
        self._pending: list[Point] = []
        self._known: Situation | None = None

    @property
    def trials(self) -> list[Trial]:
        """Each has a `point` and a `value`, which is None if it failed."""
        return list(self._trials)

    @property
    def pending(self) -> list[Point]:
        """The points that were asked for and have not been told."""
        return [dict(point) for point in self._pending]

    @property
    def history(self) -> "pd.DataFrame":
        """A row for each trial: a column for each parameter, and last its `value`, which is NaN if it failed."""
        import pandas as pd

        frame = pd.DataFrame([point for point, _ in self._trials], columns=list(self._plan.space.names))
        values = np.array([value for _, value in self._trials], dtype=float)
        frame.insert(frame.shape[1], "value", values, allow_duplicates=True)
        return frame

    @overload
    def ask(self, count: None = None) -> Point: ...

    @overload
    def ask(self, count: int) -> list[Point]: ...

    def ask(self, count: int | None = None) -> Point | list[Point]:
        """The next point to try, or a list of `count`. Each keeps away from those that have not been told yet."""
        points, self._known = next_points(self._situation, 1 if count is None else count)
        self._pending += map(dict, points)
        return points[0] if count is None else points

    def tell(self, point: "Mapping[str, Any] | Points", value: Any) -> None:
        """A point and its value, or a list or DataFrame of points and as many values.

        Any point of the space will do, asked for or not. None, NaN or infinity is a failed trial.
        """
        points = self._checked(point)
        values = [value] if isinstance(point, Mapping) or not np.iterable(value) else list(value)
        if len(values) != len(points):
            raise InputError(f"Give one value for each of the {len(points):,} points, not {len(values):,}.")
        for trial in [Trial(one, _outcome(told)) for one, told in zip(points, values, strict=True)]:
            self._settle(trial.point)
            self._trials.append(trial)
            self._known = None

    def predict(self, point: "Mapping[str, Any] | Points") -> tuple[Any, Any]:
        """The mean and standard deviation of the true value, without noise, by a Gaussian process.

        They are numbers for a point, and arrays for a list or DataFrame of points. Failed trials are left out.
        """
        places = History.of(self._plan, [], self._checked(point)).pending
        with one_thread():
            gain, std = self._with_success().predictor.predict(places)
        mean = self._plan.sign * gain
        return (float(mean[0]), float(std[0])) if isinstance(point, Mapping) else (mean, std)

    def _checked(self, given: Any) -> list[Point]:
        space = self._plan.space
        if hasattr(given, "columns"):  # a DataFrame, whose other columns don't matter
            given = given[[name for name in space.names if name in given.columns]].to_dict("records")
        points = list(given) if np.iterable(given) and not isinstance(given, Mapping) else [given]
        for point in points:
            space.encode(point)
        return [dict(point) for point in points]

    def _settle(self, point: Point) -> None:
        """A trial that was carried out a little off, as a rounded one is, still answers the point asked for."""
        if self._pending:
            space = self._plan.space
            distances = nearest(np.array([space.encode(one) for one in self._pending]), space.encode(point)[None])
            if distances.min() <= ELBOW_ROOM:
                del self._pending[distances.argmin()]

    def _with_success(self) -> Situation:
        if not self._situation.history.successes:
            raise InputError("No trial has succeeded yet.")
        return self._situation

    @property
    def best(self) -> Trial:
        """The trial to recommend. For "gp" with a `noise` above 0, it is the one that the model rates best."""
        now = self._with_success()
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


def _outcome(value: Any) -> float | None:
    try:
        number = math.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise InputError(f"A value is one number, or None for a failure, not {value!r}.") from None
    return number if abs(number) < _LARGEST_VALUE else None
