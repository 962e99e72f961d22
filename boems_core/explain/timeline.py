"""Words for a component that varies along time, from its kernel and from its fitted curve."""

import math

import numpy as np

from boems_core.explain import contrasts
from boems_core.explain.components import ALIKE, Component, correlation
from boems_core.explain.other_peaks import SAME_PERIOD
from boems_core.explain.phases import phases_of
from boems_core.explain.quantities import amount, length, rate
from boems_core.explain.uncertainty import uncertainty_of
from boems_core.kernels.expand import expand
from boems_core.kernels.tree import Base, ChangePoint, Parametrized


def same_period(one: Base, other: Base) -> bool:
    return math.isclose(one["period"], other["period"], rel_tol=SAME_PERIOD)


def distinct_cycles(nodes: list[Base]) -> list[Base]:
    """One for each period, the shortest first. A held period stands for a fitted one near it."""
    found: list[Base] = []
    for node in sorted(nodes, key=lambda node: "period" not in node.held):
        if not any(same_period(node, other) for other in found):
            found.append(node)
    return sorted(found, key=lambda node: node["period"])


def memory_of(bases: list[Base]) -> float:
    """The shortest lengthscale among those of these kernels that drift, or infinity if none does."""
    return min((node["lengthscale"] for node in bases if node.definition.is_drift), default=math.inf)


class Timeline:
    """A component along the input `time`, with the kernels and changepoints of its first term."""

    def __init__(self, part: Component, time: int) -> None:
        self.part, self.model, self.time = part, part.model, time
        self.column = part.model.dataset.inputs[time]
        self.times = part.model.dataset.x[part.model.rows, time]
        self.span = float(np.ptp(self.times))
        self._multiplies = part.model.observations.transform.multiplies
        term = min(expand(part.in_user_units), key=lambda term: memory_of(self.bases_in(term)))
        self.bases = self.bases_in(term)
        self.changes = [node for node in term if isinstance(node, ChangePoint) and node.dim == time]

    def bases_in(self, term: tuple[Parametrized, ...]) -> list[Base]:
        return [node for node in term if isinstance(node, Base) and node.dim == self.time]

    def cycles(self, bases: list[Base]) -> list[Base]:
        """Those that come round within the data, and before the other factors have forgotten the last turn."""
        forgotten = 3 * memory_of([node for node in bases if not node.definition.many_scales])
        limit = min(self.span / 1.3, forgotten)
        return distinct_cycles([node for node in bases if node.definition.is_cycle and node["period"] < limit])

    def period(self, node: Base) -> str:
        if "period" in node.held:
            return length(self.column, node["period"])
        uncertainty = uncertainty_of(self.model)
        name = uncertainty.name_of(node, "period")
        text, rival = length(self.column, uncertainty.around_mode[name]), uncertainty.rival_periods.get(name)
        return f"{text} (or perhaps of {length(self.column, rival.period.value)})" if rival else text

    @property
    def is_trend(self) -> bool:
        is_plain = bool(self.bases) and not self.cycles(self.bases)
        return is_plain and abs(correlation(self.times, self.part.values)) > ALIKE

    def phrase(self) -> str:
        """Of its factors other than changepoints."""
        return self._cycle() if self.cycles(self.bases) else self._trend() if self.is_trend else self._drift()

    def _cycle(self) -> str:
        shortest, *longer = self.cycles(self.bases)
        first = shortest["period"]
        slope, level = np.polyfit(elapsed := self.times - self.times[0], self.part.values, 1)
        # A cycle that changes shape can carry a trend too, which is no part of its swing.
        memory, values = memory_of(self.bases), self.part.values - level - slope * elapsed
        text = f"{'a rough' if memory < 2 * first else 'a'} cycle of {self.period(shortest)}"
        text += "".join(f" within one of {self.period(node)}" for node in longer)
        early, late = (values[rows].std() for rows in self._ends())
        ratio = late / (early or 1.0)
        if any(node.definition.is_line for node in self.bases) and not 0.85 < ratio < 1.18:
            text += f" whose size {'grows' if ratio > 1 else 'shrinks'} linearly"
        elif self._multiplies and not 0.7 < (growth := ratio * self._growth_of_level()) < 1.4:
            text += f" whose size {'grows' if growth > 1 else 'shrinks'} with the level"
        low, high = np.quantile(values[self._ends()[1]], [0.01, 0.99])
        text += f", lately {amount(self.model, high - low)} from trough to peak"
        if len(names := phases_of(self.column, self.times[self._ends()[1]], first)):
            means = {name: values[self._ends()[1]][names == name].mean() for name in np.unique(names)}
            text += f", highest {max(means, key=means.__getitem__)} and lowest {min(means, key=means.__getitem__)}"
            if any(one.kind in ("weekday", "hour", "weekly hour") for one in self.model.observations.target.closures):
                text += ", apart from the times when it is always 0"
        if abs(slope) * self.span > (high - low) / 2 and self.span > 2.5 * first:
            found = contrasts.slope(self.part, self.time)
            way = "rises" if found.value > 0 else "falls"
            if not found.lower < 0 < found.upper:
                text += f", on a level that {way} by {rate(self.model, self.time, found)}"
        return text + (f", and changing shape over about {length(self.column, memory)}" if memory < self.span else "")

    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the first third of the span, and of the last."""
        return self.times <= self.times[0] + self.span / 3, self.times >= self.times[-1] - self.span / 3

    def _growth_of_level(self) -> float:
        early, late = (self.model.dataset.y[self.model.rows][rows].mean() for rows in self._ends())
        return float(late / early)

    def _trend(self) -> str:
        slope = contrasts.slope(self.part, self.time)
        is_straight = len(self.bases) == 1 and self.bases[0].definition.is_line
        if is_straight:
            shape = "at a steady rate" if self._multiplies else "straight"
        else:
            shape = "uneven" if any(node.definition.is_rough for node in self.bases) else "curved"
        way, pace = "rising" if slope.value > 0 else "falling", rate(self.model, self.time, slope)
        in_all = f"{amount(self.model, slope.value * self.span, is_named=True)} over {length(self.column, self.span)}"
        text = f"a {way} trend, {shape}, of {pace}{' on average' * (not is_straight)}, or {in_all}"
        return text + ", which may be no trend at all" * (slope.lower < 0 < slope.upper)

    def _drift(self) -> str:
        memory, size = memory_of(self.bases), f"of about {amount(self.model, self.part.values.std())} either way"
        if memory == math.inf:
            return f"a slow curve {size}"
        quickest = min(self.bases, key=lambda node: memory_of([node]))
        if share := quickest.definition.slope_memory:
            text = f"a drift {size}, whose slope fades over about {length(self.column, share * memory)}"
        else:
            kind = "rough" if any(node.definition.is_rough for node in self.bases) else "smooth"
            text = f"{kind} variation {size}, over about {length(self.column, memory)}"
        return text + ", whose size changes linearly" * any(node.definition.is_line for node in self.bases)
