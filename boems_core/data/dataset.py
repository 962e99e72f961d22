"""The rows that a model is fitted to, with what is needed to speak of them in the user's terms."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_HORIZON
from boems_core.data import spacing
from boems_core.data.columns import Column

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class SourceRows:
    """Rows as they were read, to which an update adds its own. A blank is NaN.

    `x` (m, d) holds the coordinates of `inputs`. `y`, `errors` and `utc_offsets`, in minutes, are (m,).
    """

    inputs: tuple[Column, ...]
    x: Floats
    y: Floats
    errors: Floats | None = None
    utc_offsets: Floats | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """`x` (n, d) holds the coordinates of `inputs`, and `y` (n,) the target, in the user's units.

    A series has a `time_input` and is sorted by it. `future_x` (m, d) holds the inputs of its trailing rows
    that have no target yet. `errors` (n,) holds each row's standard deviation, in the target's units.
    `warnings` are those of the `notes` that put a result in doubt. `partial_times` are the times of sums over a
    period that the data covers only in part. `read_with` has the options by which it was read from a file, and
    `spellings` those that the file settled by itself. `source` has the rows that it was made of, where they say more
    than its own: if they were combined by period, had UTC offsets, or had an input that was constant. `blanks`
    (n, d) is 1 where a table had no number, and `x` has an estimate.
    """

    x: Floats
    y: Floats
    inputs: tuple[Column, ...]
    target: str = "y"
    name: str = "data"
    time_input: int | None = None
    future_x: Floats = field(default_factory=lambda: np.empty((0, 0)))
    notes: tuple[str, ...] = ()
    errors: Floats | None = None
    warnings: tuple[str, ...] = ()
    partial_times: tuple[float, ...] = ()
    read_with: Mapping[str, Any] = field(default_factory=dict)
    spellings: Mapping[str, Any] = field(default_factory=dict)
    source: SourceRows | None = None
    blanks: Floats | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "future_x", np.reshape(self.future_x, (-1, len(self.inputs))))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_series(self) -> bool:
        return self.time_input is not None

    def take(self, rows: ArrayLike | slice) -> "Dataset":
        """These rows (indices, a mask or a slice), in the order given."""
        chosen = np.arange(len(self))[rows]  # type: ignore[index]
        errors, blanks = (None if one is None else one[chosen] for one in (self.errors, self.blanks))
        return replace(self, x=self.x[chosen], y=self.y[chosen], errors=errors, source=None, blanks=blanks)

    @property
    def given_x(self) -> Floats:
        """`x` with NaN for its blanks."""
        return self.x if self.blanks is None else np.where(self.blanks, np.nan, self.x)

    def with_inputs_of(self, other: "Dataset") -> "Dataset":
        """The same rows without the inputs that the `other` lacks. It is this very dataset if there are none."""
        names = [column.name for column in other.inputs]
        dims = [dim for dim, column in enumerate(self.inputs) if column.name in names]
        if len(dims) == len(self.inputs):
            return self
        inputs, x, future_x = tuple(self.inputs[dim] for dim in dims), self.x[:, dims], self.future_x[:, dims]
        blanks = None if self.blanks is None else self.blanks[:, dims]
        return replace(self, inputs=inputs, x=x, future_x=future_x, time_input=other.time_input, blanks=blanks)

    @property
    def partial_rows(self) -> NDArray[np.bool_]:
        """A mask of the rows at `partial_times`, which a model should not count as whole periods."""
        return np.isin(self.x[:, self.time_input or 0], self.partial_times)

    @cached_property
    def step(self) -> float:
        """The typical spacing of time, in coordinates."""
        return spacing.typical_step(self._distinct_times, self._time_column)

    @cached_property
    def seasons(self) -> tuple[float, ...]:
        """The calendar's cycles that the step resolves and the span covers about twice, shortest first."""
        if not self.is_series:
            return ()
        return spacing.calendar_seasons(self._distinct_times, self.step, self._time_column)

    @property
    def young_seasons(self) -> tuple[float, ...]:
        """The calendar's cycles that have begun to come round again, but are not yet among `seasons`."""
        if not self.is_series:
            return ()
        return spacing.calendar_seasons(self._distinct_times, self.step, self._time_column, 1.01)[len(self.seasons) :]

    @cached_property
    def season_steps(self) -> tuple[int, ...]:
        """Each of `seasons` as a number of rows."""
        return tuple(spacing.steps_in(cycle, self._distinct_times, self.step) for cycle in self.seasons)

    def future_times(self, horizon: int) -> Floats:
        """The (horizon,) coordinates of time that follow the last row, on the series' own calendar."""
        if not isinstance(horizon, Integral):
            raise InputError(f"The horizon must be a whole number of steps, not {horizon!r}.")
        if not 1 <= horizon <= MAX_HORIZON:
            raise InputError(f"The horizon must be from 1 to {MAX_HORIZON:,} steps, not {horizon:,}.")
        return spacing.following_times(self._distinct_times, self.step, self._time_column, horizon)

    def place_of(self, row: int) -> str:
        """Its time, or else its first input, as a person would name it."""
        column = self.inputs[dim := self.time_input or 0]
        value = column.format_value(self.x[row, dim])
        return value if column.kind == "time" else f"{column.name} {value}"

    def inputs_frame(self, x: Floats) -> "pd.DataFrame":
        import pandas as pd

        coords = np.reshape(x, (-1, len(self.inputs))).T
        return pd.DataFrame({c.name: c.decode(values) for c, values in zip(self.inputs, coords, strict=True)})

    def to_frame(self) -> "pd.DataFrame":
        """The inputs and then the target, in the user's values."""
        frame = self.inputs_frame(self.x)
        frame.insert(len(self.inputs), self.target, self.y, allow_duplicates=True)
        return frame

    @cached_property
    def fingerprint(self) -> str:
        columns = [self.x, self.y] if self.errors is None else [self.x, self.y, self.errors]
        return hashlib.sha256(np.column_stack(columns).astype("<f8").tobytes()).hexdigest()[:16]

    @property
    def _time_column(self) -> Column:
        if self.time_input is None:
            raise InputError(f"'{self.name}' is a table without a time, so give the inputs to predict at with --at.")
        return self.inputs[self.time_input]

    @cached_property
    def _distinct_times(self) -> Floats:
        return np.unique(self.x[:, self.inputs.index(self._time_column)])
