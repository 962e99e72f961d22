"""The even grid of times on which a series lies, if there is one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Indices

_ROUNDING = 1e-6  # in steps
_MOST_SLOTS_FOR_A_ROW = 8


@dataclass(frozen=True, eq=False)
class Lattice:
    """Slot i is the time `origin + i·step`. It holds any number of rows, and a gap none."""

    origin: float
    step: float
    slots: Indices
    """Of each row."""

    @property
    def size(self) -> int:
        return int(self.slots[-1]) + 1

    @property
    def lags(self) -> Floats:
        return np.arange(self.size, dtype=float) * self.step

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.slots)

    @cached_property
    def usual_count(self) -> int:
        return 1 + int(np.bincount(self.counts)[1:].argmax())

    @cached_property
    def odd_slots(self) -> Indices:
        """Those with another number of rows than is usual, first those with more. Each costs a column."""
        surplus = self.counts - self.usual_count
        return np.append(np.flatnonzero(surplus > 0), np.flatnonzero(surplus < 0))


def slots_of(times: Floats, origin: float, step: float) -> Indices | None:
    """None unless every one of the times is on this grid."""
    places = (times - origin) / step
    slots = np.rint(places)
    return slots.astype(int) if np.all(np.abs(places - slots) <= _ROUNDING) else None


def find_lattice(times: Floats) -> Lattice | None:
    """None unless the times are sorted."""
    gaps = np.diff(times)
    if not len(gaps) or gaps.min() < 0 or gaps.max() == 0:
        return None
    count = np.rint(gaps / gaps[gaps > 0].min()).sum()
    origin, step = float(times[0]), float((times[-1] - times[0]) / count)
    slots = slots_of(times, origin, step) if count <= _MOST_SLOTS_FOR_A_ROW * len(times) else None
    return None if slots is None else Lattice(origin, step, slots)
