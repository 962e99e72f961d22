"""What each holiday, event or day of the month does to the target."""

from typing import NamedTuple

import numpy as np

from boems_core.dataset.calendar import ANY_HOLIDAY, Mark
from boems_core.gp.model import Model
from boems_core.gp.observations.effects import GROUPS
from boems_core.kernels.tree import Base, Kernel

_WORDS = {"weekend": "{} on a weekend", "before": "the day before {}", "after": "the day after {}"}


class NamedEffect(NamedTuple):
    """`size` and its standard deviation `doubt` are differences of the transformed target."""

    name: str
    size: float
    doubt: float
    occasions: int


def calendar_effects(model: Model, term: Base) -> list[NamedEffect]:
    """The largest first. A holiday's includes what all holidays share; a day's, whatever else marks all such days."""
    calendar, rows = model.observations.target.calendar, model.posterior.rows
    if calendar is None or rows.effects is None:
        return []
    columns, (weights, covariance) = rows.effects.columns(term.name, rows.x), model.posterior.column_weights(term)
    found = []
    for place, mark in enumerate(calendar.marks(GROUPS[term.name])):
        if mark.name != ANY_HOLIDAY and (marked := columns[:, place] > 0).any():
            along = columns[marked].min(axis=0)
            size, doubt = model.scaling.y_scale * np.array(
                [along @ weights, np.sqrt(max(along @ covariance @ along, 0))]
            )
            occasions = int(np.sum(np.diff(np.flatnonzero(marked), prepend=-2) > 1))
            found.append(NamedEffect(_name(mark, calendar.has_days), float(size), float(doubt), occasions))
    return sorted(found, key=lambda effect: -abs(effect.size))


def effects_of_labels(model: Model, part: Kernel, dim: int) -> list[NamedEffect]:
    """For a mostly blank column of names: each name's difference from a blank. The largest first."""
    column, posterior, codes = model.dataset.inputs[dim], model.posterior, model.dataset.x[model.rows, dim]
    levels, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    means, variances = posterior.centred(posterior.rows.x[first_rows], part, posterior.over_rows(part)[1])
    sizes, doubts = (
        model.scaling.y_scale * (means - means[0]),
        model.scaling.y_scale * np.sqrt(variances + variances[0]),
    )
    found = map(NamedEffect, column.decode(levels[1:]), sizes[1:].tolist(), doubts[1:].tolist(), counts[1:].tolist())
    return sorted(found, key=lambda effect: -abs(effect.size))


def _name(mark: Mark, has_days: bool) -> str:
    words = _WORDS.get(mark.role, "{}")
    return (words if has_days else words.replace("the day", "the row")).format(mark.name)
