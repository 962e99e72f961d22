"""The one way from the user's rows to those that a solver sees, and from its answers back."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.calendar import Calendar
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.observations.closures import Closure, closed_at
from boems_core.gp.observations.effects import CalendarEffects
from boems_core.gp.observations.members import Bell, Dispersion, Tally
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import UNCHANGED, Transform
from boems_core.gp.rows import Rows


@dataclass(frozen=True)
class Target:
    """What is known of the target besides its rows: what it can be, and what acts on it."""

    low: float = -np.inf
    high: float = np.inf
    is_count: bool = False
    calendar: Calendar | None = None
    closures: tuple[Closure, ...] = ()
    time_input: int | None = None
    is_irregular: bool = False
    """Whether to look for cycles between the rows too."""

    def closed_at(self, x: Floats) -> np.ndarray:
        return closed_at(self.closures, x, self.time_input, self.calendar)


@dataclass(frozen=True, eq=False)
class Observations:
    scaling: Scaling
    """Of the inputs and of the transformed target."""
    transform: Transform = UNCHANGED
    target: Target = Target()

    @classmethod
    def of(cls, training: Dataset, transform: Transform = UNCHANGED, target: Target = Target()) -> "Observations":
        return cls(Scaling.of(transform.applied(training)), transform, target)

    def rows(self, dataset: Dataset) -> Rows:
        scaling, time = self.scaling, dataset.time_input
        y = scaling.target(self.transform.applied(dataset))
        own_noise = None if dataset.errors is None else self.own_noise(dataset.errors, dataset.y)
        effects = None
        if self.target.calendar and time is not None:
            effects = CalendarEffects(self.target.calendar, time, scaling.x_mean[time], scaling.x_scale[time])
        return Rows(scaling.inputs(dataset.x), y, time, own_noise, effects)

    def own_noise(self, errors: Floats, y: Floats) -> Floats:
        """The variances of error bars at these values, on the solver's scale, to first order."""
        return (errors * np.exp(self.transform.log_slope(y)) / self.scaling.y_scale) ** 2

    def log_jacobian(self, training: Dataset) -> Floats:
        """What to add to each row's log density to make it one of the standardized original target."""
        return self.transform.log_slope(training.y) + np.log(training.y.std() / self.scaling.y_scale)

    def amount(self, difference: float) -> str:
        """The size of a rise or a fall of the transformed target, as the user would feel it."""
        return self.transform.amount(difference, self.scaling.y_mean)

    def bell(self, mean: Floats, variance: Floats) -> Bell:
        """In the user's units, from a solver's."""
        return Bell(
            self.scaling.y_mean + self.scaling.y_scale * mean, self.scaling.y_scale * np.sqrt(variance), self.transform
        )

    def predictive(self, x: Floats, mean: Floats, variance: Floats, dispersion: Dispersion | None = None) -> Predictive:
        """At these coordinates. With a `dispersion`, of counts."""
        bell, closed = self.bell(mean, variance), self.target.closed_at(x)
        low, high = (np.where(closed, 0.0, limit) for limit in (self.target.low, self.target.high))
        return Predictive((bell if dispersion is None else Tally(bell, dispersion),), np.ones(1), low, high)
