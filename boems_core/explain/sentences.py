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
from boems_core.explain.components import Component, decompose
from boems_core.explain.effects import Effect, effects_of, is_clear
from boems_core.explain.input_sentences import ON_IMPORTANCE, importance_text, input_sentence
from boems_core.explain.quantities import amount, length, listed, place, share_of_variance
from boems_core.explain.timeline import Timeline
from boems_core.gp.likelihoods.amounts import Amounts
from boems_core.gp.likelihoods.changing import Swing
from boems_core.gp.likelihoods.counts import Counts
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.model import Model
from boems_core.gp.observations.loan import Loan
from boems_core.gp.observations.transforms import Angle
from boems_core.kernels.tree import calendar_terms

_MOST_NAMED, _MOST_INPUTS = 4, 12
_POISSON = 1.15  # up to this ratio of the variance to the mean
_TIMES = {1: "once", 2: "twice"}

Subject = Component | Effect | Loan | None


def statements(model: Model) -> list[tuple[str, Subject]]:
    """Each sentence of `describe` with what it tells of."""
    parts, effects = decompose(model), effects_of(model)
    told: list[tuple[str, Subject]] = [(f"{_of_input(one)}.", one) for one in effects[:_MOST_INPUTS]]
    if smaller := [f"{_names(model, [one.dim])} {importance_text(one)}" for one in effects[_MOST_INPUTS:]]:
        told.append((f"Smaller effects, typically: {', '.join(smaller)}.", None))
    found: list[tuple[str, Subject]] = []
    for part in parts.components:
        if part.dims == (model.dataset.time_input,):
            found.append((f"{sentence(part)} ({share_of_variance(part.share)}).", part))
        else:  # the inputs stand together, in the place of their largest component
            found, told = found + told, []
    if loan := model.observations.loan:
        found.insert(0, (f"{_borrowed(model, loan)}.", loan))
    if not (found := found + told):
        found.append((f"No structure: {model.dataset.target} varies at random around one level.", None))
    return [*found, (f"{noise_sentence(model)} ({share_of_variance(parts.noise_share)}).", None)]


def describe(model: Model) -> list[str]:
    """A sentence for each component in time and for each further input, the largest first, and one for the noise."""
    return [text for text, _ in statements(model)]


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
    return f"{text}. The other sentences tell what that leaves"


def how_they_add_up(model: Model) -> str:
    """A caption for the model's components: how they make up its fit, with the offset or the level."""
    offset, bands = decompose(model).offset, "Each ± and each band holds 95%, without noise."
    bands = "The borrowed pattern comes on top. " * bool(model.observations.loan) + bands
    bands += f" {ON_IMPORTANCE}" * bool(effects_of(model))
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
        text = f"Scatter of positive amounts, with a true zero in {np.mean(data.y == 0):.0%} of the rows"
    elif noise.likelihood == GAUSSIAN or isinstance(model.observations.transform, Angle):
        text = _normal_noise(model)
    else:
        text = f"Noise by the likelihood {noise.likelihood}"
    if isinstance(angle := model.observations.transform, Angle):
        text += f", on a circle that wraps from {angle.start + angle.turn:.4g} to {angle.start:.4g}"
    if count := int(model.outliers.sum()):
        text += f", and heavy tails, not counting {count:,} outlier{'s' * (count > 1)}"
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
    """What one component in time does, in words, without its share or a full stop."""
    time = part.model.dataset.time_input
    if part.is_rest:
        return "The remaining small terms together"
    for term in calendar_terms(part.tree):
        return _named_effects(term.definition.title.partition(":")[0], part)
    text = _along_time(Timeline(part, time or 0))
    return text[0].upper() + text[1:]


def _along_time(line: Timeline) -> str:
    if line.changes and not line.bases:
        return " and ".join(Story(line, node).phrase() for node in line.changes)
    places = " and ".join(time_of(line, node) for node in line.changes)
    return f"{line.phrase()}, which changes around {places}" if places else line.phrase()


def _named_effects(title: str, part: Component) -> str:
    model, effects = part.model, contrasts.named_effects(part)
    clear = [effect for effect in effects if is_clear(effect.interval)]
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


def _of_input(effect: Effect) -> str:
    column = effect.model.dataset.inputs[effect.dim]
    if column.has_blank and len(effect.part.dims) == 1:
        return _named_effects(f"An effect of {column.name}, typically {importance_text(effect)}", effect.part)
    return input_sentence(effect)
