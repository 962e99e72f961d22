"""What an update found before it searched. An updated run keeps one for each update that led to it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.data.matching import NEW, places_in, revised
from boems_core.data.ranges import rows_within
from boems_core.forecast.holdout import OURS, Outcomes, outcomes_on
from boems_core.search.result import SearchResult

MOST_REVISIONS_KEPT = 1_000


class Revision(NamedTuple):
    """If the target is as it was, another input changed."""

    place: str
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class Update:
    added: int
    revised: int
    revisions: tuple[Revision, ...]
    """The largest first."""
    span: str
    """Of the rows that the earlier forecast was tested on, in words."""
    outcomes: dict[str, Outcomes]
    """Of the earlier forecast and the baselines on the new rows. In a series, on those past its old end."""
    total: float
    """The sum of those rows' target."""
    kernel_before: str
    budget_before: int | None
    seconds_before: float | None

    @property
    def forecast_total(self) -> float:
        return self.total + float(np.nan_to_num(self.outcomes[OURS].errors.sum()))


def update_of(earlier: SearchResult, longer: Dataset) -> Update:
    old, time = earlier.dataset, longer.time_input
    places = places_in(old, longer.given_x, longer.y)
    is_changed = revised(old, places, longer.given_x, longer.y)
    places[is_changed & old.partial_rows[places]] = NEW  # the rest of a period is no revision
    changed = np.flatnonzero(is_changed & (places != NEW))
    largest = changed[np.argsort(-np.abs(longer.y[changed] - old.y[places[changed]]), kind="stable")]
    is_tested = (places == NEW) & ~rows_within(longer, earlier.settings.exclude) & ~longer.partial_rows
    if time is not None:
        is_tested &= longer.x[:, time] > old.x[-1, time]
    unseen = longer.take(is_tested)
    ends = dict.fromkeys(unseen.place_of(row) for row in (0, -1)) if len(unseen) and longer.is_series else ()
    return Update(
        added=int(np.sum(places == NEW)),
        revised=len(changed),
        revisions=tuple(
            Revision(longer.place_of(row), float(old.y[places[row]]), float(longer.y[row]))
            for row in largest[:MOST_REVISIONS_KEPT]
        ),
        span=" to ".join(ends),
        outcomes=outcomes_on(earlier, unseen, held_out=True) if len(unseen) else {},
        total=float(unseen.y.sum()),
        kernel_before=earlier.best_evaluation.label,
        budget_before=earlier.settings.budget,
        seconds_before=earlier.settings.seconds,
    )
