"""What a component does to the target, with 95% intervals: slopes, differences, and effects of days and labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.calendar import ANY_EVENT, ANY_HOLIDAY, Mark
from boems_core.explain.components import ALIKE, Component, all_components, correlation
from boems_core.explain.uncertainty import Uncertainty, uncertainty_of
from boems_core.gp.model import Model
from boems_core.gp.observations.effects import GROUPS
from boems_core.gp.surface import Interval
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import calendar_terms, has, is_a, structure

_MOST_POINTS = 200
_CHUNK_ENTRIES = 1_000_000
_WEEKEND = 4  # days from a Friday's row to a Monday's, with one to spare
_COMMON = (Mark(ANY_HOLIDAY, "shared"), Mark(ANY_EVENT, "shared"))
_WORDS = {"weekend": "{} on a weekend", "before": "the day before {}", "after": "the day after {}"}
Counterpart = Callable[[Model], Component | None]
"""Gives the part of a rival model that does the same job."""


class NamedEffect(NamedTuple):
    """Of a holiday, an event or a label, as a difference of the transformed target."""

    name: str
    interval: Interval
    occasions: int


def contrast(part: Component, rows: Indices, weights: Floats) -> Interval:
    """A weighted sum of the component at these of the model's rows, in the units of the transformed target."""
    return contrast_at(part, part.model.posterior.rows.x[rows], weights, partial(_counterpart, part))


def contrast_at(part: Component, x: Floats, weights: Floats, counterpart: Counterpart) -> Interval:
    """The same at any standardized points `x`, widened by what each rival's `counterpart` gives there."""

    def under(uncertainty: Uncertainty, one: Component) -> dict[str, Interval]:
        return {"sum": uncertainty.averaged(lambda model: _given(replace(one, model=model), x, weights))}

    return _across_models(part, under, counterpart)["sum"].times(part.model.scaling.y_scale)


def _across_models(
    part: Component, under: Callable[[Uncertainty, Component], dict[str, Interval]], counterpart: Counterpart
) -> dict[str, Interval]:
    """What `under` gives for the component, widened by what it gives for the same component of each rival."""

    def theirs(rival: Uncertainty) -> dict[str, Interval]:
        return under(rival, same) if (same := counterpart(rival.model)) else {}

    uncertainty = uncertainty_of(part.model)
    return uncertainty.with_rivals(under(uncertainty, part), theirs)


def _counterpart(part: Component, rival: Model) -> Component | None:
    """The rival's component on the same inputs whose curve is most like this one's, whatever its kernel."""
    rows = _some(np.arange(len(part.values)))
    x, values = part.model.posterior.rows.x[rows], part.values[rows]
    curves = {one: rival.posterior.mean(x, one.tree) for one in all_components(rival) if one.dims == part.dims}
    likeness = {one: abs(correlation(values, curve)) for one, curve in curves.items()}
    if max(likeness.values(), default=0.0) <= ALIKE:
        return None
    first = max(curves, key=likeness.__getitem__)
    terms, lacking = first.terms, values / rival.scaling.y_scale - curves.pop(first)
    # Copies of one kernel share a curve out in any way, and a cycle may carry a trend that a rival keeps apart.
    for one, curve in curves.items():
        may_share = structure(one.tree) == structure(first.tree) or has(part.tree, lambda kernel: kernel.is_cycle)
        if may_share and np.var(lacking - curve) < np.var(lacking):
            terms, lacking = terms + one.terms, lacking - curve
    return Component(rival, terms)


def _given(part: Component, x: Floats, weights: Floats) -> tuple[float, float]:
    posterior = part.model.posterior
    known = posterior.rows
    chunks = np.array_split(np.arange(len(x)), 1 + len(x) * len(known) // _CHUNK_ENTRIES)
    cross = sum(weights[chunk] @ covariance(part.tree, x[chunk], known.x, known.effects) for chunk in chunks)
    solved, by_level = posterior.solve(np.column_stack([cross, np.ones(len(known))])).T
    variance = weights @ covariance(part.tree, x, x, known.effects) @ weights - cross @ solved
    # The target's mean was taken off as if it were known.
    variance += solved.sum() ** 2 / by_level.sum()
    return float(solved @ known.y), max(float(variance), 1e-300)


def slope(part: Component, dim: int, among: np.ndarray | None = None) -> Interval:
    """Of the straight line through a component, per coordinate of the input `dim`: over all rows, or those `among`."""
    x = part.model.dataset.x[part.model.rows, dim]
    rows = np.arange(len(x)) if among is None else np.flatnonzero(among)
    is_straight = is_a(part.tree, lambda kernel: kernel.is_line)
    rows = rows[[x[rows].argmin(), x[rows].argmax()]] if is_straight else _some(rows)
    centred = x[rows] - x[rows].mean()
    return contrast(part, rows, centred / (centred @ centred or 1.0))


def difference(part: Component, high: Indices, low: Indices) -> Interval:
    """A component's average over the model's rows `high`, less that over the rows `low`."""
    high, low = _some(high), _some(low)
    weights = np.concatenate([np.full(len(high), 1 / len(high)), np.full(len(low), -1 / len(low))])
    return contrast(part, np.concatenate([high, low]), weights)


def extent(part: Component) -> Interval:
    """How far a component rises from its lowest row to its highest."""
    return difference(part, np.argmax(part.values, keepdims=True), np.argmin(part.values, keepdims=True))


def _some(rows: Indices) -> Indices:
    """At random, because a fixed stride could meet a cycle at one phase only."""
    return rows if len(rows) <= _MOST_POINTS else np.random.default_rng(0).choice(rows, _MOST_POINTS, replace=False)


def named_effects(part: Component) -> list[NamedEffect]:
    """The largest first: of a calendar term's days, or of each label of a category against the first or the blank."""
    each = _of_days if calendar_terms(part.tree) else _of_labels
    intervals = _across_models(
        part, lambda _, one: {effect.name: effect.interval for effect in each(one)}, partial(_counterpart, part)
    )
    found = [effect._replace(interval=intervals[effect.name]) for effect in each(part)]
    return sorted(found, key=lambda effect: -abs(effect.interval.value))


def _of_days(part: Component) -> list[NamedEffect]:
    """Each includes whatever else marks all its days, such as what all holidays share."""
    model, terms = part.model, calendar_terms(part.tree)
    calendar, rows = model.observations.target.calendar, model.posterior.rows
    if calendar is None or rows.effects is None or not terms:
        return []
    columns, (weights, joint) = rows.effects.columns(terms[0].name, rows.x), model.posterior.column_weights(terms[0])
    found = []
    for place, mark in enumerate(calendar.marks(GROUPS[terms[0].name])):
        if mark not in _COMMON and mark.role != "part" and (marked := columns[:, place] > 0).any():
            along = columns[marked].min(axis=0)
            interval = Interval.normal(along @ weights, np.sqrt(max(along @ joint @ along, 0)))
            gap = _WEEKEND / calendar.step if mark.role == "shared" else 1  # the year's end skips its weekend
            occasions = 1 + int(np.sum(np.diff(np.flatnonzero(marked)) > gap))
            found.append(NamedEffect(_name(mark, calendar.has_days), interval.times(model.scaling.y_scale), occasions))
    return found


def _of_labels(part: Component) -> list[NamedEffect]:
    model, posterior, [dim] = part.model, part.model.posterior, part.dims
    levels, first_rows, counts = np.unique(model.dataset.x[model.rows, dim], return_index=True, return_counts=True)
    x = posterior.rows.x[first_rows]
    cross, prior = covariance(part.tree, x, posterior.rows.x), covariance(part.tree, x, x)
    solved = posterior.solve((cross := cross - cross[0]).T).T
    variances = np.diag(prior) + prior[0, 0] - 2 * prior[0] - np.sum(cross * solved, axis=1)
    sizes, deviations = model.scaling.y_scale * np.array([solved @ posterior.rows.y, np.sqrt(np.maximum(variances, 0))])
    names = model.dataset.inputs[dim].decode(levels[1:])
    return list(map(NamedEffect, names, map(Interval.normal, sizes[1:], deviations[1:]), counts[1:].tolist()))


def _name(mark: Mark, has_days: bool) -> str:
    words = _WORDS.get(mark.role, "{}")
    return (words if has_days else words.replace("the day", "the row")).format(mark.name)
