"""What is taken for granted of the target, by the user or by a strategy's defaults."""

from dataclasses import dataclass

from boems_core.data.calendar import Event
from boems_core.gp.observations.bounds import Bounds

AUTO = "auto"


@dataclass(frozen=True)
class Assumptions:
    transform: str
    """`auto`, or the name of one."""
    likelihood: str
    has_outliers: bool
    has_closures: bool
    counts: bool | None
    bounds: Bounds | None
    holidays: str | None
    events: tuple[Event, ...]
    guesses: bool
    """Whether what is None is guessed from the rows."""
