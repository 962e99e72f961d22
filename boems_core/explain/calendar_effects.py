"""What each holiday, event or day of the month does to the target."""

from typing import NamedTuple

import numpy as np

from boems_core.data.calendar import ANY_EVENT, ANY_HOLIDAY, Mark
from boems_core.gp.model import Model
from boems_core.gp.observations.effects import GROUPS
from boems_core.gp.surface import Interval
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import Base, Kernel

_WEEKEND = 4  # days from a Friday's row to a Monday's, with one to spare
_COMMON = (Mark(ANY_HOLIDAY, "shared"), Mark(ANY_EVENT, "shared"))
_WORDS = {"weekend": "{} on a weekend", "before": "the day before {}", "after": "the day after {}"}


class NamedEffect(NamedTuple):
    """`size` and its standard deviation `doubt` are differences of the transformed target."""

    name: str
    size: float
    doubt: float
    occasions: int

    @property
    def interval(self) -> Interval:
        return Interval.normal(self.size, self.doubt)


def calendar_effects(model: Model, term: Base) -> list[NamedEffect]:
    """The largest first. Each includes whatever else marks all its days, such as what all holidays share."""
    calendar, rows = model.observations.target.calendar, model.posterior.rows
    if calendar is None or rows.effects is None:
        return []
    columns, (weights, joint) = rows.effects.columns(term.name, rows.x), model.posterior.column_weights(term)
    found = []
    for place, mark in enumerate(calendar.marks(GROUPS[term.name])):
        if mark not in _COMMON and mark.role != "part" and (marked := columns[:, place] > 0).any():
            along = columns[marked].min(axis=0)
            size, doubt = model.scaling.y_scale * np.array([along @ weights, np.sqrt(max(along @ joint @ along, 0))])
            gap = _WEEKEND / calendar.step if mark.role == "shared" else 1  # the year's end skips its weekend
            occasions = 1 + int(np.sum(np.diff(np.flatnonzero(marked)) > gap))
            found.append(NamedEffect(_name(mark, calendar.has_days), float(size), float(doubt), occasions))
    return sorted(found, key=lambda effect: -abs(effect.size))


def effects_of_labels(model: Model, part: Kernel, dim: int) -> list[NamedEffect]:
    """For a category: each label's difference from the first, which is the blank if it has one. The largest first."""
    column, posterior, codes = model.dataset.inputs[dim], model.posterior, model.dataset.x[model.rows, dim]
    levels, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    x = posterior.rows.x[first_rows]
    cross, prior = covariance(part, x, posterior.rows.x), covariance(part, x, x)
    solved = posterior.solve((cross := cross - cross[0]).T).T
    variances = np.diag(prior) + prior[0, 0] - 2 * prior[0] - np.sum(cross * solved, axis=1)
    sizes, doubts = model.scaling.y_scale * np.array([solved @ posterior.rows.y, np.sqrt(np.maximum(variances, 0))])
    found = map(NamedEffect, column.decode(levels[1:]), sizes[1:].tolist(), doubts[1:].tolist(), counts[1:].tolist())
    return sorted(found, key=lambda effect: -abs(effect.size))


def _name(mark: Mark, has_days: bool) -> str:
    words = _WORDS.get(mark.role, "{}")
    return (words if has_days else words.replace("the day", "the row")).format(mark.name)
