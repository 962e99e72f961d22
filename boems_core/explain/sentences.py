"""A model and its components in words, in the user's units."""

import math

import numpy as np

from boems_core.dataset.columns import Column
from boems_core.explain.calendar_effects import NamedEffect, calendar_effects, effects_of_labels
from boems_core.explain.components import Component, decompose
from boems_core.gp.model import Model
from boems_core.kernels.expand import expand
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Parametrized, calendar_terms, is_a, leaves
from boems_core.numerals import numeral

_TREND_CORRELATION = 0.85
_CLEAR_EFFECT = 2.5  # standard deviations
_MOST_NAMED = 4
_TIMES = {1: "once", 2: "twice"}


def describe(model: Model) -> list[str]:
    """A sentence for each component, the largest first, and one for the noise."""
    parts = decompose(model)
    found = [f"{sentence(part)} ({percent(part.share)} of the variance)." for part in parts.components]
    if not found:
        found.append(f"No structure: {model.dataset.target} varies at random around one level.")
    return [*found, f"{noise_sentence(model)} ({percent(parts.noise_share)} of the variance)."]


def how_they_add_up(model: Model) -> str:
    offset, bands = decompose(model).offset, "Bands hold 95% of each component, without noise."
    if model.observations.transform.multiplies:
        level = numeral(math.exp(offset), 5)
        return f"The components are factors: with {level} they multiply to the fit's median. {bands}"
    fit = f"{phrase}the fit" if (phrase := model.observations.transform.phrase) else "the fit"
    return f"The components and an offset of {numeral(offset, 5)} add up to {fit}. {bands}"


def percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{min(share, 1.0):.{1 if share < 0.1 or share > 0.99 else 0}%}"


def noise_sentence(model: Model) -> str:
    spreads = np.sqrt(model.posterior.noise_at(model.posterior.rows.x)) * model.scaling.y_scale
    if model.dataset.errors is not None:
        return f"Scatter beyond the error bars, with a standard deviation of {_amount(spreads.mean(), model)}"
    if spreads.max() < 1.5 * spreads.min():
        return f"Noise with a standard deviation of {_amount(spreads.mean(), model)}"
    low, high = (_amount(spread, model) for spread in (spreads.min(), spreads.max()))
    if model.dataset.is_series and max(spreads[0] / spreads[-1], spreads[-1] / spreads[0]) > 1.5:
        way = f"grows from {low} to {high}" if spreads[-1] > spreads[0] else f"falls from {high} to {low}"
        return f"Noise whose standard deviation {way}"
    return f"Noise whose standard deviation varies between {low} and {high}"


def sentence(part: Component) -> str:
    """Without a full stop."""
    time = part.model.dataset.time_input
    if part.is_rest:
        return "The remaining small terms together"
    for term in calendar_terms(part.tree):
        return _named_effects(term.definition.title.partition(":")[0], calendar_effects(part.model, term), part.model)
    if time is None or time not in part.dims:
        return _effect(part)
    text = _Timeline(part, time).phrase()
    if others := [dim for dim in part.dims if dim != time]:
        text += f", depending on {_names(part.model, others)}"
    return text[0].upper() + text[1:]


def _amount(size: float, model: Model) -> str:
    return model.observations.amount(size)


def _named_effects(title: str, effects: list[NamedEffect], model: Model) -> str:
    clear = [effect for effect in effects if abs(effect.size) > _CLEAR_EFFECT * effect.doubt]
    if not clear:
        return f"{title}: no clear effect"
    told = [
        f"{effect.name} {'raises' if effect.size > 0 else 'lowers'} it by {_amount(effect.size, model)}, "
        f"seen {_TIMES.get(effect.occasions, f'{effect.occasions:,} times')}"
        for effect in clear[:_MOST_NAMED]
    ]
    more = [f"and {len(clear) - _MOST_NAMED} more"] if clear[_MOST_NAMED:] else []
    return f"{title}: {'; '.join(told + more)}"


def _names(model: Model, dims: list[int] | tuple[int, ...]) -> str:
    *first, last = [model.dataset.inputs[dim].name for dim in dims]
    return f"{', '.join(first)} and {last}" if first else last


def _correlation(x: np.ndarray, values: np.ndarray) -> float:
    return float(np.corrcoef(x, values)[0, 1]) if np.ptp(values) > 0 and np.ptp(x) > 0 else 0.0


def _effect(part: Component) -> str:
    model, names = part.model, _names(part.model, part.dims)
    if len(part.dims) > 1:
        return f"A joint effect of {names}"
    column, size = model.dataset.inputs[part.dims[0]], _amount(np.ptp(part.values), model)
    x = model.dataset.x[model.rows, part.dims[0]]
    if column.has_blank:
        return _named_effects(f"An effect of {names}", effects_of_labels(model, part.tree, part.dims[0]), model)
    if column.levels:
        high, low = (column.format_value(x[pick(part.values)]) for pick in (np.argmax, np.argmin))
        return f"An effect of {names} alone: {high} is {size} above {low}"
    if abs(correlation := _correlation(x, part.values)) > _TREND_CORRELATION:
        way = "rises" if correlation > 0 else "falls"
        line = " in a straight line" * all(leaf.definition.has_rank_one for leaf in leaves(part.tree))
        return f"An effect of {names} alone: {model.dataset.target} {way} with it{line}, by {size} in all"
    peak = column.format_value(x[np.argmax(part.values)])
    return f"An effect of {names} alone: a curve that spans {size}, highest near {peak}"


class _Timeline:
    """Words for a component that varies along time, from its kernel and from its fitted curve."""

    def __init__(self, part: Component, time: int) -> None:
        self.part, self.model, self.time = part, part.model, time
        self.column: Column = part.model.dataset.inputs[time]
        self.times = part.model.dataset.x[part.model.rows, time]
        self.span = float(np.ptp(self.times))
        self.multiplies = part.model.observations.transform.multiplies

    def phrase(self) -> str:
        factors = self._on_time(expand(self.part.in_user_units)[0])
        changes = [node for node in factors if isinstance(node, ChangePoint)]
        bases = [node for node in factors if isinstance(node, Base)]
        if changes and not bases:
            return " and ".join(map(self._change, changes))
        text = self._cycle(bases) if self._periods(bases) else self._drift(bases)
        places = " and ".join(map(self._place, changes))
        return f"{text}, which changes around {places}" if changes else text

    def _on_time(self, term: tuple[Parametrized, ...]) -> list[Parametrized]:
        return [node for node in term if node.dim == self.time]

    def _periods(self, bases: list[Base]) -> list[float]:
        """Those that come round within the data, and before the other factors have forgotten the last turn."""
        periods = {float(f"{node['period']:.4g}") for node in bases if node.definition.is_cycle}
        forgotten = 3 * self._memory([node for node in bases if not node.definition.many_scales])
        return sorted(period for period in periods if period < min(self.span / 1.3, forgotten))

    def _memory(self, bases: list[Base]) -> float:
        lengths = [node["lengthscale"] for node in bases if node.definition.is_drift]
        return min(lengths, default=math.inf)

    def _cycle(self, bases: list[Base]) -> str:
        first, *longer = self._periods(bases)
        slope, level = np.polyfit(elapsed := self.times - self.times[0], self.part.values, 1)
        # A cycle that changes shape can carry a trend too, which is no part of its swing.
        memory, values = self._memory(bases), self.part.values - level - slope * elapsed
        text = f"{'a rough' if memory < 2 * first else 'a'} cycle of {self.column.format_length(first)}"
        text += "".join(f" within one of {self.column.format_length(period)}" for period in longer)
        early, late = (values[rows].std() for rows in self._ends())
        ratio = late / (early or 1.0)
        if any(node.definition.is_line for node in bases) and not 0.85 < ratio < 1.18:
            text += f" whose size {'grows' if ratio > 1 else 'shrinks'} linearly"
        elif self.multiplies and not 0.7 < (growth := ratio * self._growth_of_level()) < 1.4:
            text += f" whose size {'grows' if growth > 1 else 'shrinks'} with the level"
        low, high = np.quantile(values[self._ends()[1]], [0.01, 0.99])
        text += f", lately {_amount(high - low, self.model)} from trough to peak"
        if (change := abs(slope) * self.span) > (high - low) / 2 and self.span > 2.5 * first:
            way = f"rises by {_amount(change, self.model)}" if slope > 0 else f"falls by {_amount(-change, self.model)}"
            text += f", on a level that {way} in all"
        return text + (
            f", and changing shape over about {self.column.format_length(memory)}" if memory < self.span else ""
        )

    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the first third of the span, and of the last."""
        return self.times <= self.times[0] + self.span / 3, self.times >= self.times[-1] - self.span / 3

    def _growth_of_level(self) -> float:
        early, late = (self.model.dataset.y[self.model.rows][rows].mean() for rows in self._ends())
        return float(late / early)

    def _drift(self, bases: list[Base]) -> str:
        values, memory = self.part.values, self._memory(bases)
        correlation, lines = _correlation(self.times, values), sum(node.definition.is_line for node in bases)
        is_rough = any(node.definition.is_rough for node in bases)
        if abs(correlation) > _TREND_CORRELATION:
            steady = "at a steady rate" if self.multiplies else "straight"
            shape = steady if lines == len(bases) == 1 else "uneven" if is_rough else "curved"
            change = abs(np.polyfit(self.times - self.times[0], values, 1)[0]) * self.span
            way = "rising" if correlation > 0 else "falling"
            size = _amount(change, self.model) if correlation > 0 else _amount(-change, self.model)
            return f"a {way} trend, {shape}, of {size} over the {self.column.format_length(self.span)}"
        size = f"of about ±{_amount(values.std(), self.model)}"
        if memory == math.inf:
            return f"a slow curve {size}"
        text = f"{'rough' if is_rough else 'smooth'} variation {size} over about {self.column.format_length(memory)}"
        return text + (", whose size changes linearly" if lines else "")

    def _place(self, node: ChangePoint) -> str:
        """The first row after the change."""
        after = min(int(np.searchsorted(self.times, node["location"])), len(self.times) - 1)
        place = self.column.format_value(self.times[after])
        is_gradual = node["width"] > self.span / 15
        return f"{place} (spread over {self.column.format_length(4 * node['width'])})" if is_gradual else place

    def _change(self, node: ChangePoint) -> str:
        changes, sides = self._stretches(node)
        places = " and ".join(map(self._place, changes))
        if any(not leaf.definition.is_level for leaf in leaves(node)):
            story = ", then ".join(map(self._side, sides))
            return f"{'changes' if changes[1:] else 'a change'} around {places}: first {story}"
        if changes[1:]:
            return f"level shifts around {places}"
        step = self.part.values[-1] - self.part.values[0]
        way = f"up by {_amount(step, self.model)}" if step > 0 else f"down by {_amount(step, self.model)}"
        return f"a level shift around {places}, {way}"

    def _stretches(
        self, node: Kernel, since: float = -math.inf, until: float = math.inf
    ) -> tuple[list[ChangePoint], list[Kernel]]:
        """Nested changepoints in the order of time, and the kernels that hold between them."""
        if not isinstance(node, ChangePoint) or node.dim != self.time:
            return [], [node]
        if not since < (location := node["location"]) < until:
            return self._stretches(node.children[location <= since], since, until)
        earlier, before = self._stretches(node.children[0], since, location)
        later, after = self._stretches(node.children[1], location, until)
        return [*earlier, node, *later], before + after

    def _side(self, tree: Kernel) -> str:
        return " with ".join(dict.fromkeys(map(self._in_brief, expand(tree))))

    def _in_brief(self, term: tuple[Parametrized, ...]) -> str:
        factors = self._on_time(term)
        if change := next((node for node in factors if isinstance(node, ChangePoint)), None):
            return f"a further change around {self._place(change)}"
        bases = [node for node in factors if isinstance(node, Base)]
        if any(is_a(node, lambda kernel: kernel.is_noise) for node in term):
            return "noise"
        if periods := self._periods(bases):
            return f"a cycle of {self.column.format_length(periods[0])}"
        if (memory := self._memory(bases)) < self.span:
            return f"variation over about {self.column.format_length(memory)}"
        return "a trend" if bases else "a level"
