"""The even grid of times on which a series lies, if there is one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.rows import Rows

# In steps. Months as years with two decimals are 0.06 off.
_MOST_JITTER = 0.08
_ROUNDING = 1e-6
_MOST_TICKS_FOR_A_TIME = 8
_TICKS_IN_A_DAY = (1, 4, 6, 8, 12, 24, 48, 96)
_CYCLES = sorted({days * ticks for days in (1, 7) for ticks in _TICKS_IN_A_DAY})
_SMALLEST_BLOCK, _LARGEST_BLOCK = 10, 128
# A recursion over blocks takes as long as this many gaps, and more for each slot in a block.
_GAPS_FOR_BLOCKS, _GAPS_FOR_A_SLOT = 100, 8


@dataclass(frozen=True, eq=False)
class Lattice:
    """Tick i is the time `origin + i·step`. The slots are the ticks that the series keeps, such as working days.

    A slot holds any number of rows, and a gap none.
    """

    origin: float
    step: float
    ticks: Indices
    """Of each slot."""
    block: int
    """After this many slots, the pattern of ticks repeats."""
    slots: Indices
    """Of each row."""
    jitter: float
    """The furthest that a row lies from its tick, in steps. Zero unless the times were rounded."""

    @property
    def size(self) -> int:
        return len(self.ticks)

    @property
    def span(self) -> int:
        """The number of lags between slots."""
        return int(self.ticks[-1]) + 1

    @property
    def lags(self) -> Floats:
        return np.arange(self.span, dtype=float) * self.step

    def evened(self, rows: Rows) -> Rows:
        """With each time moved to its tick."""
        if not self.jitter:
            return rows
        x = rows.x.copy()
        x[:, rows.time_input] = self.origin + self.step * self.row_ticks
        return replace(rows, x=x)

    @property
    def columns(self) -> int:
        """What its irregularities cost, as a number of columns."""
        return len(self.odd_slots) + _cost_of(self.block)

    @cached_property
    def row_ticks(self) -> Indices:
        return self.ticks[self.slots]

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.slots, minlength=self.size)

    @cached_property
    def usual_count(self) -> int:
        return 1 + int(np.bincount(self.counts)[1:].argmax())

    @cached_property
    def odd_slots(self) -> Indices:
        """Those with another number of rows than is usual, gaps among them. Each costs a column."""
        return np.flatnonzero(self.counts != self.usual_count)


def ticks_of(times: Floats, origin: float, step: float) -> Indices | None:
    """None unless every one of the times is on this grid."""
    places = (times - origin) / step
    ticks = np.rint(places)
    return ticks.astype(int) if np.all(np.abs(places - ticks) <= _ROUNDING) else None


def find_lattice(times: Floats) -> Lattice | None:
    """For sorted times."""
    gaps = np.diff(times)
    if not len(gaps) or gaps.min() < 0 or gaps.max() == 0:
        return None
    # Not the shortest gap, which rounding makes too short.
    short = float(gaps[gaps > 0].min())
    step = float(gaps[(gaps > 0) & (gaps < 1.4 * short)].mean())
    if times[-1] - times[0] > step * _MOST_TICKS_FOR_A_TIME * (1 + np.count_nonzero(gaps)):
        return None
    ticks = np.concatenate([[0], np.cumsum(np.rint(gaps / step))]).astype(int)
    origin, step = float(times[0]), float(times[-1] - times[0]) / ticks[-1]
    jitter = float(np.abs(times - origin - step * ticks).max()) / step
    if jitter <= _ROUNDING:
        jitter = 0.0
    else:
        step, origin = map(float, np.polyfit(ticks, times, 1))
        jitter = float(np.abs(times - origin - step * ticks).max()) / step
    if jitter > _MOST_JITTER:
        return None
    every = Lattice(origin, step, np.arange(ticks[-1] + 1), 1, ticks, jitter)
    patterns = (with_pattern(every, cycle) for cycle in _CYCLES if every.columns > _GAPS_FOR_BLOCKS)
    return min([every, *filter(None, patterns)], key=lambda lattice: lattice.columns)


def with_pattern(every: Lattice, cycle: int) -> Lattice | None:
    """Without the places in the cycle at which no row ever falls."""
    kept = np.flatnonzero(np.bincount(every.slots % cycle))
    if len(kept) == cycle or len(kept) > _LARGEST_BLOCK:
        return None
    cycles_in_block = -(-_SMALLEST_BLOCK // len(kept))
    cycles = -(-every.size // (cycle * cycles_in_block)) * cycles_in_block
    ticks = (cycle * np.arange(cycles)[:, None] + kept).ravel()
    return replace(every, ticks=ticks, block=cycles_in_block * len(kept), slots=np.searchsorted(ticks, every.slots))


def _cost_of(block: int) -> int:
    return 0 if block == 1 else _GAPS_FOR_BLOCKS + _GAPS_FOR_A_SLOT * block
