"""A model and its components in words, in the user's units. A ± is the reach of a 95% interval."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from boems_core.base.limits import MAX_HORIZON
from boems_core.base.numerals import numeral
from boems_core.data.calendar import EffectGroup
from boems_core.explain import contrasts
from boems_core.explain.changes import Story, time_of
from boems_core.explain.components import ALIKE, Component, correlation, decompose
from boems_core.explain.quantities import amount, length, listed, place, rate, share_of_variance
from boems_core.explain.timeline import Timeline
from boems_core.gp.likelihoods.amounts import Amounts
from boems_core.gp.likelihoods.changing import Swing
from boems_core.gp.likelihoods.counts import Counts
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.model import Model
from boems_core.gp.observations.loan import Loan
from boems_core.gp.observations.transforms import Angle
from boems_core.kernels.tree import calendar_terms, leaves

_CLEAR_EFFECT = 1.28  # times the reach of its interval, since of many effects some would pass that by chance
_MOST_NAMED = 4
_POISSON = 1.15  # up to this ratio of the variance to the mean
_TIMES = {1: "once", 2: "twice"}


def describe(model: Model) -> list[str]:
    """A sentence for each component, the largest first, and one for the noise."""
    parts = decompose(model)
    found = [f"{sentence(part)} ({share_of_variance(part.share)})." for part in parts.components]
    if loan := model.observations.loan:
        found.append(f"{_borrowed(model, loan)}.")
    if not found:
        found.append(f"No structure: {model.dataset.target} varies at random around one level.")
    return [*found, f"{noise_sentence(model)} ({share_of_variance(parts.noise_share)})."]


def _borrowed(model: Model, loan: Loan) -> str:
    data, basis = model.dataset, loan.basis
    column, period = data.inputs[data.time_input or 0], basis.periods[-1]
    times = data.future_times(min(round(period / data.step), MAX_HORIZON))
    waves = 2 * sum(basis.orders)
    cycle = replace(basis, calendar=None).at(times) @ loan.own_weights[:waves]
    cycles = listed([length(column, one) for one in basis.periods])
    text = (
        f"Borrowed from {loan.lenders:,} other groups, as its own rows are too few: "
        f"{'cycles' if basis.periods[1:] else 'a cycle'} of {cycles}, next highest at "
        f"{place(column, times[cycle.argmax()])}, {amount(model, np.ptp(cycle))} above the lowest"
    )
    if calendar := basis.calendar:
        kinds = {"holidays": f"the holidays of {calendar.region}", "events": "the events", "year": "dates that recur"}
        if marked := [words for group, words in kinds.items() if calendar.marks(cast(EffectGroup, group))]:
            text += f"; and the effects of {listed(marked)}"
    return f"{text}. Shares of the variance are of what that leaves"


def how_they_add_up(model: Model) -> str:
    """A caption for the model's components: how they make up its fit, with the offset or the level."""
    offset, bands = decompose(model).offset, "Each ± and each band holds 95%, without noise."
    bands = "The borrowed pattern comes on top. " * bool(model.observations.loan) + bands
    if model.observations.transform.multiplies:
        level = numeral(math.exp(offset), 5)
        return f"The components are factors: with {level} they multiply to the fit's median. {bands}"
    fit = f"{phrase}the fit" if (phrase := model.observations.transform.phrase) else "the fit"
    return f"The components and an offset of {numeral(offset, 5)} add up to {fit}. {bands}"


def noise_sentence(model: Model) -> str:
    """It names the likelihood."""
    noise, data = model.noise, model.dataset
    if noise.likelihood == Counts.name:
        ratio = 1 + model.parameters["noise.dispersion"] * data.y[model.rows[~model.outliers]].mean()
        scatter = (
            f"whose variance is {ratio:.2g} times their mean" if ratio > _POISSON else "which scatter as Poisson's do"
        )
        text = f"Negative binomial counts, {scatter}"
    elif noise.likelihood == Amounts.name:
        text = f"Positive amounts with true zeros, which {np.mean(data.y == 0):.0%} of the rows are"
    elif noise.likelihood == GAUSSIAN or isinstance(model.observations.transform, Angle):
        text = _normal_noise(model)
    else:
        text = f"Noise by the likelihood {noise.likelihood}"
    if isinstance(angle := model.observations.transform, Angle):
        text += f", on a circle that wraps from {angle.start + angle.turn:.4g} to {angle.start:.4g}"
    if count := int(model.outliers.sum()):
        text += f", and heavy tails: {count:,} of the rows {'are outliers' if count > 1 else 'is an outlier'}"
    return text


def _normal_noise(model: Model) -> str:
    level = model.approximation.cavity.mean if model.noise_model.needs_cavity else model.posterior.rows.y
    spreads = np.sqrt(model.noise_at(model.dataset.x[model.rows], level, errors=np.zeros(1))) * model.scaling.y_scale
    low, high = np.quantile(spreads, [0.02, 0.98])
    causes = " and ".join(_cause(model, swing) for swing in model.noise.swings)
    size = f"a standard deviation of {amount(model, spreads.mean())}"
    if causes or high > 1.5 * low:
        ends = f"{amount(model, low, is_named=True)} and {amount(model, high)}"
        size = f"a standard deviation that changes {causes or 'over the rows'}, between {ends}"
    return f"Noise with {size}" if model.dataset.errors is None else f"Noise: the error bars, and beyond them {size}"


def _cause(model: Model, swing: Swing) -> str:
    column = model.dataset.inputs[swing.dim]
    if swing.kind == "season":
        return f"in a cycle of {length(column, swing.length)}"
    return {"level": "with the level", "time": "over time"}.get(swing.kind, f"with {column.name}")


def sentence(part: Component) -> str:
    """What one component does, in words, without its share or a full stop."""
    time = part.model.dataset.time_input
    if part.is_rest:
        return "The remaining small terms together"
    for term in calendar_terms(part.tree):
        return _named_effects(term.definition.title.partition(":")[0], part)
    if time is None or time not in part.dims:
        return _effect(part)
    text = _along_time(Timeline(part, time))
    if others := [dim for dim in part.dims if dim != time]:
        text += f", depending on {_names(part.model, others)}"
    return text[0].upper() + text[1:]


def _along_time(line: Timeline) -> str:
    if line.changes and not line.bases:
        return " and ".join(Story(line, node).phrase() for node in line.changes)
    places = " and ".join(time_of(line, node) for node in line.changes)
    return f"{line.phrase()}, which changes around {places}" if places else line.phrase()


def _named_effects(title: str, part: Component) -> str:
    model, effects = part.model, contrasts.named_effects(part)
    clear = [effect for effect in effects if abs(effect.interval.value) > _CLEAR_EFFECT * effect.interval.reach]
    if not clear:
        return f"{title}: no clear effect"
    told = [
        f"{effect.name} {'raises' if effect.interval.value > 0 else 'lowers'} it by "
        f"{amount(model, effect.interval, is_named=rank > 0)}, "
        f"seen {_TIMES.get(effect.occasions, f'{effect.occasions:,} times')}"
        for rank, effect in enumerate(clear[:_MOST_NAMED])
    ]
    more = [f"and {len(clear) - _MOST_NAMED} more"] if clear[_MOST_NAMED:] else []
    return f"{title}: {'; '.join(told + more)}"


def _names(model: Model, dims: list[int] | tuple[int, ...]) -> str:
    return listed([model.dataset.inputs[dim].name for dim in dims])


def _effect(part: Component) -> str:
    model, names = part.model, _names(part.model, part.dims)
    if len(part.dims) > 1:
        return f"A joint effect of {names}"
    [dim] = part.dims
    column, x = model.dataset.inputs[dim], model.dataset.x[model.rows, dim]
    if column.has_blank:
        return _named_effects(f"An effect of {names}", part)
    title, extent = f"An effect of {names} alone", contrasts.extent(part)
    high, low = x[np.argmax(part.values)], x[np.argmin(part.values)]
    if extent.lower < 0:
        return f"No clear effect of {names} alone: at most {amount(model, extent.upper)}"
    if column.levels:
        return f"{title}: {column.format_value(high)} is {amount(model, extent)} above {column.format_value(low)}"
    if abs(strength := correlation(x, part.values)) <= ALIKE:
        return f"{title}: a curve that spans {amount(model, extent)}, highest near {place(column, high)}"
    text = f"{title}: {model.dataset.target} {'rises' if strength > 0 else 'falls'} with it"
    if all(leaf.definition.has_rank_one for leaf in leaves(part.tree)):
        slope = contrasts.slope(part, dim)
        in_all = amount(model, slope.value * np.ptp(x), is_named=True)
        return f"{text} in a straight line, by {rate(model, dim, slope, is_named=True)}, or {in_all} in all"
    return f"{text}, by {amount(model, extent.times(np.sign(strength)), is_named=True)} in all"
