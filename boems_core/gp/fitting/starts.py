"""Where a fit starts. The likelihood has many peaks, so this decides which one it finds."""

import math
from itertools import compress

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.clues import Clues
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.layout import Layout, NormalPrior, Slot
from boems_core.kernels.tree import Product, is_a, node_at

_DEFAULT_NOISE = 0.05
_LEAP = 2.5  # in logs
_MOST_OTHER_PEAKS = 8


class Starts:
    """Fills in the values that a tree lacks. `clues` come from the errors of the model that it grew from."""

    def __init__(
        self,
        layout: Layout,
        prior: NormalPrior,
        problem: Problem,
        noise: float | None,
        clues: Clues,
        rng: np.random.Generator,
    ) -> None:
        self._layout, self._prior, self._problem, self._clues, self._rng = layout, prior, problem, clues, rng
        self._inherited = layout.theta(noise)
        self._is_new = np.isnan(self._inherited)
        self._is_new_in_tree = np.delete(self._is_new, layout.noise_place)
        self.inherits = not self._is_new_in_tree.all()
        # A new term starts about as large as what is left to explain.
        self._new_variance = max(noise or _DEFAULT_NOISE, 1e-3) if self.inherits else 0.5

    @property
    def new_names(self) -> set[str]:
        """Of the parameters that have no value."""
        return {slot.parameter.name for slot in compress(self._layout.slots, self._is_new_in_tree)}

    def nearest(self) -> Floats:
        """The inherited values, with new parts that disturb them little."""
        return self._filled(self._is_new, attempt=0)

    def varied(self, attempt: int) -> Floats:
        """The inherited values with new parts at random; if nothing is new, some values are drawn again."""
        if self._is_new_in_tree.any():
            return self._filled(self._is_new, attempt)
        return self._filled(self._rng.random(self._layout.size) < 0.4, attempt, keep_periods=True)

    def fresh(self, attempt: int) -> Floats:
        return self._filled(np.ones(self._layout.size, dtype=bool), attempt, keep_periods=attempt % 2 == 0)

    def other_peaks(self, mode: Floats) -> list[Floats]:
        """Other peaks mostly share the detail out differently: one part takes it from the noise, or leaves it."""
        lengths = [i for i, slot in enumerate(self._layout.slots) if slot.parameter.name == "lengthscale"]
        each, noise = np.eye(len(mode))[lengths], np.eye(len(mode))[self._layout.noise_place]
        finer, coarser = -_LEAP * each - 0.5 * noise, _LEAP * each
        # All grow finer together, or all but one, which leaves its detail to them.
        together = finer.sum(axis=0)
        moves = [together, *(together - finer + coarser)] if len(lengths) > 1 else list(coarser)
        return [mode + move for move in [*moves, *finer][:_MOST_OTHER_PEAKS]]

    def harmonics(self, mode: Floats, place: int) -> list[Floats]:
        """Of the period at `place`. On even steps, one below two of them would only mimic a longer one."""
        problem = self._problem
        is_even = self._layout.slots[place].node.dim == problem.time_input and not problem.is_irregular
        found = harmonics(self._layout, mode, place)
        return [theta for theta in found if not is_even or math.exp(theta[place]) >= 2 * problem.finest_step]

    def _filled(self, open_places: np.ndarray, attempt: int, keep_periods: bool = False) -> Floats:
        theta = self._inherited.copy()
        periods_placed = 0
        for place, slot in enumerate(self._layout.slots):
            is_period = slot.parameter.name == "period"
            if not open_places[place] or (keep_periods and is_period and not self._is_new[place]):
                continue
            if is_period and (period := self._period(slot, attempt // 2 + periods_placed, attempt)):
                theta[place] = math.log(period)
                periods_placed += 1
            else:
                theta[place] = self._value(place, slot, attempt)
        if open_places[place := self._layout.noise_place]:
            theta[place] = math.log(_DEFAULT_NOISE) + (self._rng.normal(-0.5, 1.0) if attempt else 0.0)
        return theta

    def _clues_on(self, slot: Slot) -> tuple[Clues, Clues]:
        dim = slot.node.dim or 0
        return self._clues if dim == self._problem.time_input else Clues(), self._problem.clues[dim]

    def _period(self, slot: Slot, rank: int, attempt: int) -> float | None:
        left_over, in_data = self._clues_on(slot)
        from_errors = left_over.periods and (attempt % 2 == 0) == (left_over.period_strength > 1.3)
        if not left_over.periods:
            rank += attempt % 2 if attempt > 2 else 0
        periods = left_over.periods if from_errors else in_data.periods
        return periods[rank % len(periods)] if periods else None

    def _value(self, place: int, slot: Slot, attempt: int) -> float:
        role, jitter = slot.parameter.role, self._rng.normal() if attempt else 0.0
        if role == "variance" and is_a(slot.node, lambda kernel: kernel.is_calendar):
            return self._prior.mean[place] + jitter
        if role == "variance":
            alone = self._layout.scale_direction[place] and self._is_new[place]
            return math.log(self._new_variance if alone else 0.3) + 1.5 * jitter
        if slot.parameter.name == "location":
            left_over, in_data = self._clues_on(slot)
            locations = in_data.locations[:1] + left_over.locations + in_data.locations[1:]
            return locations[attempt] if attempt < len(locations) else self._rng.uniform(-1.4, 1.4)
        if slot.parameter.name == "lengthscale" and role == "length":
            return self._log_lengthscale(slot, attempt)
        if role == "position":
            # Far from the data, a linear factor is nearly constant.
            is_factor = self._siblings(slot) > 0
            return 2.5 * jitter if attempt else -3.0 * is_factor
        return self._prior.mean[place] + 0.5 * self._prior.spread[place] * jitter

    def _log_lengthscale(self, slot: Slot, attempt: int) -> float:
        siblings = self._siblings(slot)
        if self._problem.time_input is None or slot.node.dim != self._problem.time_input:
            return math.log(1.2 * math.sqrt(1 + siblings)) + (0.8 * self._rng.normal() if attempt else 0.0)
        if not attempt:
            return math.log(2.0 if siblings else 0.3)
        return self._rng.uniform(math.log(min(self._problem.finest_step, 1.0)), math.log(4.0))

    def _siblings(self, slot: Slot) -> int:
        """How many factors multiply the slot's node."""
        parent = node_at(self._layout.tree, slot.path[:-1])
        return len(parent.children) - 1 if isinstance(parent, Product) else 0


def harmonics(layout: Layout, theta: Floats, place: int) -> list[Floats]:
    """`theta` with the period at `place` doubled, tripled and halved, and with detail as fine as before.

    A cycle's second or third harmonic may be its strongest, and a fit then settles on that.
    """
    detail = layout.index.get((layout.slots[place].path, "lengthscale"))
    found = []
    for multiple in (2.0, 3.0, 0.5):
        found.append(moved := theta.copy())
        moved[place] += math.log(multiple)
        if detail is not None and layout.slots[detail].parameter.role == "plain":
            moved[detail] -= math.log(multiple)
    return found
