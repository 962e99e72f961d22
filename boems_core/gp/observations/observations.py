"""The one way from the user's rows to those that a solver sees, and from its answers back."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.data.calendar import Calendar
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.observations.closures import Closure, closed_at
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.effects import CalendarEffects
from boems_core.gp.observations.loan import Loan
from boems_core.gp.observations.suspects import Recurrence, recurrence_of, runs_of, standing_out
from boems_core.gp.observations.transforms import UNCHANGED, Transform
from boems_core.gp.rows import Rows

_MOSTLY_HOLIDAYS = 0.15  # of a stretch of odd rows. Christmas to New Year has more.


@dataclass(frozen=True)
class Target:
    """What is known of the target besides its rows: what it can be, and what acts on it."""

    low: float = -np.inf
    high: float = np.inf
    is_whole: bool = False
    calendar: Calendar | None = None
    closures: tuple[Closure, ...] = ()
    time_input: int | None = None
    is_irregular: bool = False
    """Whether to look for cycles between the rows too."""
    seems_positive: bool = False
    """Whether a floor of 0 is guessed, where the user has set none."""
    has_outliers: bool = False
    """Whether a fit may give rows a low weight."""
    noise_changes: bool = False
    """Whether a fit may let the size of the noise vary."""
    resolution: float = 0.0
    """The step between its values, if some likelihood gives them probabilities and others densities."""

    def closed_at(self, x: Floats) -> np.ndarray:
        return closed_at(self.closures, x, self.time_input, self.calendar)


@dataclass(frozen=True, eq=False)
class Observations:
    scaling: Scaling
    """Of the inputs and of the transformed target."""
    transform: Transform = UNCHANGED
    target: Target = Target()
    likelihood: str = "gaussian"
    loan: Loan | None = None
    """A solver sees what its pattern leaves."""

    @classmethod
    def of(cls, training: Dataset, transform: Transform = UNCHANGED, target: Target = Target()) -> "Observations":
        return cls(Scaling.of(transform.applied(training)), transform, target)

    def rows(self, dataset: Dataset) -> Rows:
        scaling, time = self.scaling, dataset.time_input
        usable = self.transform.admits(dataset.y) | (not self.target.has_outliers)
        dataset = replace(dataset, y=filled(dataset.y, ~usable))
        y = scaling.target(self.transform.applied(dataset)) - self.borrowed(dataset.x)
        own_noise = None if dataset.errors is None else self.own_noise(dataset.errors, dataset.y)
        if dataset.blanks is not None and scaling.blank_variances:
            own_noise = dataset.blanks @ scaling.blank_variances + (0.0 if own_noise is None else own_noise)
        effects = None
        if self.target.calendar and time is not None:
            effects = CalendarEffects(self.target.calendar, time, scaling.x_mean[time], scaling.x_scale[time])
        return Rows(scaling.inputs(dataset.x), y, time, own_noise, effects, relevance=scaling.relevance)

    def borrowed(self, x: Floats) -> Floats:
        """The loan's pattern at these coordinates, on the solver's scale."""
        return self.loan.pattern(x[:, self.target.time_input]) / self.scaling.y_scale if self.loan else np.zeros(len(x))

    def own_noise(self, errors: Floats, y: Floats) -> Floats:
        """The variances of error bars at these values, on the solver's scale, to first order."""
        return (errors * np.exp(self.transform.log_slope(y)) / self.scaling.y_scale) ** 2

    def log_jacobian(self, training: Dataset) -> Floats:
        """What to add to each row's log density to make it one of the standardized original target."""
        y = filled(training.y, ~self.transform.admits(training.y))
        return self.transform.log_slope(y) + np.log(training.y.std() / self.scaling.y_scale)

    def normal(self, x: Floats, mean: Floats, variance: Floats) -> Normal:
        """At the coordinates `x`: in the user's units, from a solver's."""
        mean = mean + self.borrowed(x) if self.loan else mean
        return Normal(
            self.scaling.y_mean + self.scaling.y_scale * mean, self.scaling.y_scale * np.sqrt(variance), self.transform
        )


@dataclass(frozen=True, eq=False)
class Observed:
    """Rows in the user's units and in a solver's."""

    observations: Observations
    dataset: Dataset

    @cached_property
    def rows(self) -> Rows:
        """One that the transform can't take has a stand-in."""
        return self.observations.rows(self.dataset)

    @cached_property
    def borrowed(self) -> Floats:
        return self.observations.borrowed(self.dataset.x)

    @cached_property
    def refused(self) -> Mask:
        """The rows that the transform can't take, which can only be outliers."""
        return ~self.observations.transform.admits(self.dataset.y)

    @cached_property
    def _standing_out(self) -> Floats:
        return standing_out(self.dataset, self.rows.y)

    @cached_property
    def recurrences(self) -> tuple[Recurrence, ...]:
        return tuple(filter(None, (recurrence_of(self.dataset, self._standing_out == sign) for sign in (1, -1))))

    @cached_property
    def suspects(self) -> Mask:
        """Outliers from which a fit may start."""
        return (self._standing_out != 0) & ~self.protected | self.refused

    @cached_property
    def protected(self) -> Mask:
        """No outliers are the rows that recur, and those of a holiday, an event or a name, which only they show."""
        data, calendar = self.dataset, self.observations.target.calendar
        columns = [
            data.x[:, [column.has_blank for column in data.inputs]],
            *(one.rows[:, None] for one in self.recurrences),
        ]
        for group in ("holidays", "events") if calendar else ():
            if calendar and (is_own := [mark.role in ("day", "weekend") for mark in calendar.marks(group)]):
                marked = calendar.columns(group, data.x[:, data.time_input])[:, is_own]
                for run in runs_of(self._standing_out != 0) if group == "holidays" else ():
                    if not marked[run].any(axis=1).mean() > _MOSTLY_HOLIDAYS:  # a shock that a holiday fell into
                        marked[run] = 0
                columns.append(marked)
        return np.hstack(columns).any(axis=1) & ~self.refused


def filled(y: Floats, gaps: Mask) -> Floats:
    """With what lies between their neighbours in place of the `gaps`."""
    if not gaps.any() or gaps.all():
        return y
    return np.interp(np.arange(len(y)), np.flatnonzero(~gaps), y[~gaps])
