"""Each input's effect in words and in a table, read from the curve that is drawn of it."""

import math
from typing import TYPE_CHECKING

import numpy as np

from boems_core.explain import contrasts
from boems_core.explain.effects import Effect, effects_of, is_clear
from boems_core.explain.quantities import amount, felt, length, rate, target_unit, unit_in
from boems_core.gp.model import Model
from boems_core.gp.surface import Interval
from boems_core.kernels.tree import leaves

if TYPE_CHECKING:
    import pandas as pd

ON_IMPORTANCE = "“Typically” is the standard deviation of the fit as that input alone varies, as it has in the data."


def importance_text(effect: Effect) -> str:
    """Such as "±12%": the one measure of how much an input matters."""
    return f"±{amount(effect.model, effect.importance, is_named=True)}"


def input_sentence(effect: Effect) -> str:
    """What the `effect`'s input does, without a full stop."""
    model, name = effect.model, effect.model.dataset.inputs[effect.dim].name
    if not effect.is_clear:
        return f"No clear effect of {name}: at most {amount(model, effect.span.upper)}"
    parts = [f"An effect of {name}, typically {importance_text(effect)}: {model.dataset.target} {_shape(effect)}"]
    if effect.cases:
        (low, high), (most, least) = (_at(effect, one) for one in effect.ends), effect.cases
        parts.append(
            f"Against {low}, {high} makes it {_higher(model, most.span)} {most.name}, "
            f"and {_higher(model, least.span)} {least.name}"
        )
    return ". ".join([*parts, *_timing(effect)])


def _at(effect: Effect, value: float) -> str:
    """To three figures of the input's range."""
    column = effect.model.dataset.inputs[effect.dim]
    if column.kind != "number":
        return column.format_value(value)
    figures = max(2 - math.floor(math.log10(np.ptp(effect.grid) or 1.0)), 0)
    return f"{column.format_value(round(value, figures))} {unit_in(column.name) or ''}".rstrip()


def _higher(model: Model, difference: Interval) -> str:
    return f"{amount(model, difference, is_named=True)} {'higher' if difference.value > 0 else 'lower'}"


def _shape(effect: Effect) -> str:
    model, (low, high), span = effect.model, effect.ends, effect.span
    first, last = effect.edges
    compared = f"is {_higher(model, span)} at {_at(effect, high)} than at {_at(effect, low)}"
    if model.dataset.inputs[effect.dim].levels:
        return compared
    if len(effect.grid) == 2:  # a switch is told by what turning it on does
        return f"is {_higher(model, effect.rise(first, last))} at {_at(effect, last)} than at {_at(effect, first)}"
    # A turn is told only if the curve clearly comes back from it on both sides.
    for turn, word in ((low, "lowest"), (high, "highest")):
        if first < turn < last and all(map(is_clear, rises := [effect.rise(turn, end) for end in (first, last)])):
            sides = (
                f"{_higher(model, one)} at {_at(effect, end)}" for one, end in zip(rises, (first, last), strict=True)
            )
            return f"is {word} near {_at(effect, turn)}, {' and '.join(sides)}"
    way, (start, end) = "rises" if high > low else "falls", sorted(effect.ends)
    if (start, end) != (first, last) and effect.rise(first, last).value * np.sign(high - low) < span.value / 2:
        return compared  # it comes back too far to be called a rise or a fall
    in_all = amount(model, span if high > low else span.times(-1), is_named=True)
    whole = f"{in_all} from {_at(effect, start)} to {_at(effect, end)}"
    if len(nodes := leaves(effect.part.tree)) == 1 and nodes[0].definition.is_line and not model.scaling.delays:
        slope = rate(model, effect.dim, contrasts.slope(effect.part, effect.dim), is_named=True)
        return f"{way} with it in a straight line, by {slope}, or {whole}"
    return f"{way} with it, by {whole}"


def _timing(effect: Effect) -> list[str]:
    data, found = effect.model.dataset, []
    for delay in (one for one in effect.model.scaling.delays if one.dim == effect.dim):
        time = data.inputs[delay.time_input]
        late = [f"acts {length(time, delay.steps * delay.step)} later"] * bool(delay.steps)
        most = length(time, (1 + int(np.searchsorted(delay.arrived, 0.9))) * delay.step)
        lasting = f"lingers: a change has {delay.arrived[0]:.0%} of its effect in the first step, and 90% within {most}"
        found.append(f"It {' and '.join(late + [lasting] * bool(delay.memory or delay.slow))}")
    return found


def inputs_table(model: Model) -> "pd.DataFrame":
    """A row for each input but a series' time, the most important first. Those that the model ignores come last."""
    import pandas as pd

    data, effects = model.dataset, {effect.dim: effect for effect in effects_of(model)}
    delays = {one.dim: (one.steps, one.memory, one.slow) for one in model.scaling.delays if one.dim in effects}
    dims = [dim for dim in dict.fromkeys([*effects, *range(len(data.inputs))]) if dim != data.time_input]
    unit = target_unit(model, is_named=True).strip()
    rows = [
        [felt(model, one.importance) if one else 0.0, unit, bool(one and one.is_clear), *delays.get(dim, (0, 0.0, 0.0))]
        for dim, one in zip(dims, map(effects.get, dims), strict=True)
    ]
    names = pd.Index([data.inputs[dim].name for dim in dims], name="input")
    return pd.DataFrame(rows, names, ["importance", "unit", "clear", "delay", "memory", "slow"])
