"""An input of a series that acts late, or goes on acting."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset

_LONG_MEMORY = 0.96  # about 24 steps
_FORGOTTEN_AFTER = 200  # steps, so that a far row costs no more than a near one


def delayed(values: Floats, steps: int, memory: float, slow: float = 0.0) -> Floats:
    """Evenly spaced `values` so many `steps` later, of which each step keeps the share `memory` of the last.

    The share `slow` of them goes through a long memory instead, as heat goes through a building's walls.
    """
    from scipy.signal import lfilter  # slow to import

    late = values[np.maximum(np.arange(len(values)) - steps, 0)]
    quick, lasting = (lfilter([1 - kept], [1, -kept], late - late[0]) for kept in (memory, _LONG_MEMORY))
    return (1 - slow) * quick + slow * lasting + late[0]


def on_even_steps(times: Floats, values: Floats, step: float) -> tuple[Floats, Floats]:
    """The `values` at every step, with gaps bridged, and the place of each of the sorted `times` among them."""
    places = np.append(0.0, np.cumsum(np.minimum(np.diff(times) / step, _FORGOTTEN_AFTER))).round(3)
    return np.interp(np.arange(places[-1] + 1), places, values), places


@dataclass(frozen=True, eq=False)
class Delay:
    """The kernel sees the input `dim` as `delayed` gives it. `course` (n, 2) has the data's times and its values."""

    dim: int
    steps: int
    memory: float
    slow: float
    time_input: int
    step: float
    course: Floats

    def suits(self, dataset: Dataset) -> bool:
        is_placed = self.time_input == dataset.time_input != self.dim and self.dim in range(len(dataset.inputs))
        is_ordered = self.course.shape[1:] == (2,) and len(self.course) > 1 and np.diff(self.course[:, 0]).min() > 0
        fades = 0 <= self.memory < 1 and 0 <= self.slow < 1
        return bool(is_placed and is_ordered and fades and 0 <= self.steps < len(dataset) and self.step > 0)

    @property
    def arrived(self) -> Floats:
        """The share of a lasting change that acts in each step, from the first in which any does."""
        return delayed(np.append(0.0, np.ones(_FORGOTTEN_AFTER)), 0, self.memory, self.slow)[1:]

    @property
    def formula(self) -> str:
        def kept(name: str, memory: float) -> str:
            return f"{name}[t] = {memory:g} * {name}[t - 1] + {1 - memory:g} * given[t - {self.steps}]"

        quick, lasting = kept("a", self.memory), kept("b", _LONG_MEMORY)
        return f"{1 - self.slow:g} * a + {self.slow:g} * b, where {quick} and {lasting}" if self.slow else quick

    def acting(self, x: Floats) -> Floats:
        """What acts at each of these (m, d) coordinates. Those past the data's end go on with its course.

        A value that differs from the course at its own time counts as a change that has lasted.
        """
        times, given = x[:, self.time_input], x[:, self.dim]
        distinct, firsts = np.unique(times, return_index=True)
        later = firsts[distinct > self.course[-1, 0] + 1e-6 * self.step]
        known, values = np.vstack([self.course, np.column_stack([times, given])[later]]).T
        even, places = on_even_steps(known, values, self.step)
        acting = np.interp(places, np.arange(len(even)), delayed(even, self.steps, self.memory, self.slow))
        return given + np.interp(times, known, acting - values)
