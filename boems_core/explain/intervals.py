"""A model's parameters, slopes and effects as one table, each with its 95% interval and its unit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from boems_core.base.numerals import numeral
from boems_core.data.columns import Column
from boems_core.explain import contrasts
from boems_core.explain.changes import Story
from boems_core.explain.components import ALIKE, Component, correlation, decompose
from boems_core.explain.quantities import felt, length, on_rows, rate_unit, singular, unit_in
from boems_core.explain.timeline import Timeline
from boems_core.explain.uncertainty import uncertainty_of
from boems_core.gp.model import Model
from boems_core.gp.surface import Interval
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.scales import carriers
from boems_core.kernels.tree import Base, Parametrized, calendar_terms, node_at

if TYPE_CHECKING:
    import pandas as pd

ON_INTERVALS = (
    "Each interval holds 95%. For the best model of a search, those of slopes, effects, periods, changes and the "
    "noise allow for the other kernels that are nearly as likely. A value that the fit can't move has none."
)


class Estimate(NamedTuple):
    name: str
    interval: Interval
    unit: str


def parameter_estimates(model: Model) -> list[Estimate]:
    """One for each of `model.parameters`, in its order and its units."""
    uncertainty = uncertainty_of(model)
    units = {name: _unit(model, *pair) for name, pair in uncertainty.parameters.items()}
    units |= {"noise.variance": _squared(model)}
    return [Estimate(name, one, units.get(name, "")) for name, one in uncertainty.intervals.items()]


def effect_estimates(model: Model) -> list[Estimate]:
    """What the components do to the target: each trend's slope, each level shift, each named effect."""
    found = [estimate for part in decompose(model).components for estimate in _effects_of(part)]
    names = [estimate.name for estimate in found]
    repeats = [names[:place].count(name) for place, name in enumerate(names)]
    return [one._replace(name=f"{one.name}#{n + 1}") if n else one for one, n in zip(found, repeats, strict=True)]


def estimates_table(model: Model) -> "pd.DataFrame":
    """The model's parameters and then its effects, by name, with the columns `value`, `lower`, `upper` and `unit`."""
    import pandas as pd

    found = [*parameter_estimates(model), *effect_estimates(model)]
    rows = [(*estimate.interval, estimate.unit) for estimate in found]
    return pd.DataFrame(rows, [estimate.name for estimate in found], ["value", "lower", "upper", "unit"])


def spoken_estimates(model: Model, effects: bool = True) -> "pd.DataFrame":
    """`estimates_table` as text, with dates as dates and lengths as a person would say them. Any `effects` go first."""
    import pandas as pd

    parameters, rows = uncertainty_of(model).parameters, []
    for name, interval, unit in [*(effect_estimates(model) if effects else []), *parameter_estimates(model)]:
        (node, parameter), is_free = parameters.get(name, (None, None)), bool(interval.reach)
        column = None if node is None or node.dim is None else model.dataset.inputs[node.dim]
        if column and parameter and parameter.role == "length" and column.unit:
            unit = length(column, interval.value).split()[-1].removesuffix("s") + "s"
            interval = interval.times(1 / column.parse_length(f"1 {unit}"))
        if node and parameter and parameter.name == "location":
            interval = on_rows(np.sort(model.dataset.x[model.rows, node.dim]), interval)
        figures = 3 + int(np.clip(np.log10(abs(interval.value) / (interval.reach or np.inf) + 1), 0, 7))
        value, lower, upper = (numeral(one, figures) for one in interval)
        if column and parameter and parameter.role == "position" and column.unit:
            (value, lower, upper), unit = map(column.format_value, interval), ""
        rows.append((name, value, f"{lower} to {upper}" if is_free else "fixed", unit))
    return pd.DataFrame(rows, columns=["name", "value", "95% interval", "unit"])


def _input_unit(column: Column) -> str:
    if column.levels:
        return f"standard deviations of {column.name}'s positions"
    return column.unit or unit_in(column.name) or column.name


def _squared(model: Model) -> str:
    target, phrase = model.dataset.target, model.observations.transform.phrase.removeprefix("the ")
    return f"({phrase}{target})²" if phrase else f"{unit_in(target) or target}²"


def _unit(model: Model, node: Parametrized, parameter: Parameter) -> str:
    column = None if node.dim is None else model.dataset.inputs[node.dim]
    if parameter.role == "variance":
        is_scale = any(node_at(model.tree, path) is node for path in carriers(model.tree))
        is_line = column and isinstance(node, Base) and node.definition.is_line
        per = f" per {singular(_input_unit(column))}²" if column and is_line else ""
        return (_squared(model) * is_scale + per).strip()
    if column is None or parameter.role == "plain":
        return ""
    if parameter.role == "position" and column.unit:
        return "year" if column.unit == "years" else "days since 1970" if column.kind == "time" else "days"
    return _input_unit(column)


def _effects_of(part: Component) -> Iterator[Estimate]:
    model, time = part.model, part.model.dataset.time_input
    target = "%" if model.observations.transform.multiplies else unit_in(model.dataset.target) or model.dataset.target

    def estimate(name: str, difference: Interval, per: str = "") -> Estimate:
        return Estimate(name, difference.mapped(lambda one: felt(model, one)), target + per)

    def slope(name: str, dim: int) -> Estimate:
        size, unit = rate_unit(model.dataset.inputs[dim], float(np.ptp(model.dataset.x[:, dim])))
        return estimate(f"{name}.slope", contrasts.slope(part, dim).times(size), f" per {unit}")

    if part.is_rest:
        return
    if calendar_terms(part.tree):
        yield from (estimate(f"{one.name}.effect", one.interval) for one in contrasts.named_effects(part))
    elif part.dims == (time,) and time is not None:
        line = Timeline(part, time)
        if line.is_trend:
            yield slope("trend", time)
        for node in [] if line.bases else line.changes:
            yield from (estimate("level.shift", step) for step in Story(line, node).level_shifts)
    elif len(part.dims) == 1:
        [dim] = part.dims
        column = model.dataset.inputs[dim]
        if column.levels:
            first = column.format_value(model.dataset.x[model.rows, dim].min())
            against = "" if column.has_blank else f", against {first}"
            effects = contrasts.named_effects(part)
            yield from (estimate(f"{column.name}={one.name}.effect", one.interval, against) for one in effects)
        elif abs(correlation(model.dataset.x[model.rows, dim], part.values)) > ALIKE:
            yield slope(column.name, dim)
        else:
            yield estimate(f"{column.name}.span", contrasts.extent(part))
