"""A changepoint in words: by what differs between its sides. What they share is named once, apart from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Indices
from boems_core.explain import contrasts
from boems_core.explain.quantities import amount, length, listed, on_rows, place, rate
from boems_core.explain.timeline import Timeline, distinct_cycles, memory_of, same_period
from boems_core.explain.uncertainty import uncertainty_of
from boems_core.gp.surface import Interval
from boems_core.kernels.expand import expand
from boems_core.kernels.tree import Base, ChangePoint, Kernel, is_a

_CLEAR_RATIO = 1.4  # of two swings
_LEAST_STEP = 0.1  # of the swing around it
_STEADY_ROWS = 150
_OTHER_MEMORY = 3.0  # the ratio of two lengthscales


def time_of(line: Timeline, node: ChangePoint, what: str = "") -> str:
    """The first row after the change, then `what` happens, then its interval if that holds other rows."""
    uncertainty = uncertainty_of(line.model)
    rows = on_rows(line.times, uncertainty.around_mode[uncertainty.name_of(node, "location")])
    value, lower, upper = (place(line.column, time) for time in rows)
    remarks = [f"between {lower} and {upper}"] * (lower != upper)
    remarks += [f"spread over {length(line.column, 4 * node['width'])}"] * (node["width"] > line.span / 15)
    if what:
        return ", ".join([value, what, *remarks]).replace(", between ", ", at some time between ")
    return value + (f" ({', '.join(remarks)})" if remarks else "")


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The rows between two changes, and the kernel that holds there."""

    line: Timeline
    tree: Kernel
    since: float
    until: float

    @cached_property
    def inside(self) -> np.ndarray:
        return (self.line.times >= self.since) & (self.line.times < self.until)

    @cached_property
    def _terms(self) -> list[list[Base]]:
        terms = [term for term in expand(self.tree) if not any(is_a(node, lambda k: k.is_noise) for node in term)]
        return [bases for term in terms if (bases := self.line.bases_in(term))]

    @property
    def has_noise(self) -> bool:
        return any(is_a(node, lambda kernel: kernel.is_noise) for term in expand(self.tree) for node in term)

    @cached_property
    def cycles(self) -> list[Base]:
        return distinct_cycles([node for bases in self._terms for node in self.line.cycles(bases)])

    @cached_property
    def _memories(self) -> list[float]:
        return [memory_of(bases) for bases in self._terms if not self.line.cycles(bases)]

    @property
    def memory(self) -> float | None:
        """Of its variation, if it has any."""
        return min((memory for memory in self._memories if memory < self.line.span), default=None)

    @property
    def has_trend(self) -> bool:
        return any(memory >= self.line.span for memory in self._memories)

    @cached_property
    def slope(self) -> Interval:
        return contrasts.slope(self.line.part, self.line.time, self.inside)

    @property
    def swing(self) -> float:
        times, values = self.line.times[self.inside], self.line.part.values[self.inside]
        if len(np.unique(times)) < 3:
            return 0.0
        low, high = np.quantile(values - np.polynomial.Polynomial.fit(times, values, 1)(times), [0.01, 0.99])
        return float(high - low)

    def rows_near(self, time: float) -> Indices:
        """Those that show its level there: whole turns of any cycle, and many of them if the level is steady."""
        rows, step = np.flatnonzero(self.inside), self.line.model.dataset.step
        distances = np.abs(self.line.times[rows] - time)
        turn = max([cycle["period"] for cycle in self.cycles] + [step])
        turns = 1 if self.has_trend or self.memory else max(min(np.ptp(distances), _STEADY_ROWS * step) // turn, 1)
        return rows[distances < distances.min() + turns * turn - 0.001 * step]


def _stretches(
    line: Timeline, node: Kernel, since: float = -math.inf, until: float = math.inf
) -> tuple[list[ChangePoint], list[_Stretch]]:
    """Nested changepoints in the order of time, and what holds between them. One with no row on a side is none."""
    if not isinstance(node, ChangePoint) or node.dim != line.time:
        return [], [_Stretch(line, node, since, until)]
    location = node["location"]
    sides = [
        _Stretch(line, node, *ends).inside.any()
        for ends in ((since, min(location, until)), (max(location, since), until))
    ]
    if not all(sides):
        return _stretches(line, node.children[not sides[0]], since, until)
    earlier, before = _stretches(line, node.children[0], since, location)
    later, after = _stretches(line, node.children[1], location, until)
    return [*earlier, node, *later], before + after


def _is_within_variation(step: Interval, before: _Stretch, after: _Stretch) -> bool:
    """Variation that begins or ends at a change accounts for any step within its own swing."""
    return bool(before.memory) != bool(after.memory) and abs(step.value) <= max(before.swing, after.swing)


class Story:
    """Of one changepoint and those nested in it."""

    def __init__(self, line: Timeline, node: ChangePoint) -> None:
        self._line, self._model = line, line.model
        self._changes, self._stretches = _stretches(line, node)
        self._named: list[Base] = []

    @cached_property
    def steps(self) -> list[tuple[ChangePoint, Interval]]:
        """The jump of the level at each change."""
        found = []
        for node, before, after in zip(self._changes, self._stretches, self._stretches[1:], strict=False):
            # Past the change itself, which may be gradual.
            settled = [node["location"] + way * 4 * node["width"] for way in (1, -1)]
            rows = [side.rows_near(time) for side, time in zip((after, before), settled, strict=True)]
            step = contrasts.difference(self._line.part, *rows)
            drift = sum(
                side.slope.value * abs(self._line.times[near].mean() - node["location"])
                for side, near in zip((after, before), rows, strict=True)
                if side.has_trend
            )
            found.append((node, step.less(drift)))
        return found

    @property
    def level_shifts(self) -> list[Interval]:
        sides = zip(self.steps, self._stretches, self._stretches[1:], strict=False)
        return [step for (_, step), before, after in sides if not _is_within_variation(step, before, after)]

    def phrase(self) -> str:
        told = [
            self._change(node, step, before, after)
            for (node, step), before, after in zip(self.steps, self._stretches, self._stretches[1:], strict=False)
        ]
        text = "; then ".join(told) or "a change outside the data"
        return f"{text}; with {listed(lasting)} throughout" if (lasting := self._lasting()) else text

    def _change(self, node: ChangePoint, step: Interval, before: _Stretch, after: _Stretch) -> str:
        when, jump = time_of(self._line, node), f"{'up' if step.value > 0 else 'down'} by {amount(self._model, step)}"
        is_clear = not step.lower < 0 < step.upper and abs(step.value) > _LEAST_STEP * max(before.swing, after.swing)
        is_clear &= not _is_within_variation(step, before, after)
        others = [*self._of_cycles(before, after), *self._of_trend(before, after), *self._of_scatter(before, after)]
        if others:
            return f"a change around {when}: {listed([f'the level goes {jump}', *others] if is_clear else others)}"
        is_only_levels = not any(side.cycles or side.has_trend or side.memory for side in (before, after))
        return (
            f"a level shift around {time_of(self._line, node, jump)}"
            if is_clear or is_only_levels
            else f"a slight change around {when}"
        )

    def _name(self, cycle: Base, article: str = "a") -> str:
        """A period is given once."""
        if any(same_period(cycle, named) for named in self._named):
            return "that cycle" if len(self._named) == 1 else f"the {self._rank(cycle)} cycle"
        self._named.append(cycle)
        return f"{article} cycle of {self._line.period(cycle)}"

    def _rank(self, cycle: Base) -> str:
        periods = [named["period"] for named in self._named if not same_period(cycle, named)]
        return "shorter" if cycle["period"] < min(periods) else "longer" if cycle["period"] > max(periods) else "middle"

    def _of_cycles(self, before: _Stretch, after: _Stretch) -> list[str]:
        ended, begun = (
            [cycle for cycle in own.cycles if not any(same_period(cycle, other) for other in rest.cycles)]
            for own, rest in ((before, after), (after, before))
        )
        if len(ended) == len(begun) == 1:
            return [f"{self._name(ended[0])} gives way to {self._name(begun[0])}"]
        if ended or begun:
            return [f"{self._name(c)} stops" for c in ended] + [f"{self._name(c)} begins" for c in begun]
        swings = before.swing, after.swing
        if not before.cycles or max(swings) <= _CLEAR_RATIO * min(swings):
            return []
        way, sizes = (
            "grows" if swings[1] > swings[0] else "shrinks",
            [amount(self._model, one, is_named=one is swings[0]) for one in swings],
        )
        return [f"{self._name(before.cycles[0], 'the')} {way} from {sizes[0]} to {sizes[1]}"]

    def _pace(self, side: _Stretch) -> str:
        return f"a {'rise' if side.slope.value > 0 else 'fall'} of {rate(self._model, self._line.time, side.slope)}"

    def _of_trend(self, before: _Stretch, after: _Stretch) -> list[str]:
        if before.has_trend and after.has_trend:
            is_same = abs(after.slope.value - before.slope.value) <= math.hypot(before.slope.reach, after.slope.reach)
            return [] if is_same else [f"{self._pace(before)} becomes {self._pace(after)}"]
        return [f"{self._pace(side)} {verb}" for side, verb in ((before, "ends"), (after, "begins")) if side.has_trend]

    def _variation(self, memory: float) -> str:
        return f"variation over about {length(self._line.column, memory)}"

    def _of_scatter(self, before: _Stretch, after: _Stretch) -> list[str]:
        found = [f"extra noise {'begins' if after.has_noise else 'ends'}"] * (before.has_noise != after.has_noise)
        found += ["the noise changes in size"] * (before.has_noise and after.has_noise)
        if not (before.memory and after.memory):
            pairs = ((before.memory, "ends"), (after.memory, "begins"))
            return found + [f"{self._variation(memory)} {verb}" for memory, verb in pairs if memory]
        if max(before.memory, after.memory) > _OTHER_MEMORY * min(before.memory, after.memory):
            return [*found, f"{self._variation(before.memory)} gives way to {self._variation(after.memory)}"]
        if not before.cycles + after.cycles and max(before.swing, after.swing) > 2 * min(before.swing, after.swing):
            return [*found, f"the variation {'grows' if after.swing > before.swing else 'shrinks'}"]
        return found

    def _lasting(self) -> list[str]:
        """What every stretch has, and no change has named."""
        first, pairs = self._stretches[0], list(zip(self._stretches, self._stretches[1:], strict=False))
        found = [
            self._name(cycle) for cycle in first.cycles if not any(same_period(cycle, named) for named in self._named)
        ]
        if first.has_trend and not any(self._of_trend(*pair) for pair in pairs):
            found.append(self._pace(max(self._stretches, key=lambda side: side.inside.sum())))
        if first.memory and not any("variation" in " ".join(self._of_scatter(*pair)) for pair in pairs):
            found.append(self._variation(first.memory))
        return found
