"""What all models of a series share: its inputs in blocks, and what is worked out from them alone."""

from functools import lru_cache

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.solvers.lattice import find_lattice
from boems_core.kernels.covariance import Effects
from boems_core.kernels.formulas import SAME_ROW

BLOCK_SIZES = (32, 64)
"""Each a multiple of those before. Small ones take more calls, and large ones more arithmetic."""


class Inputs:
    """`x` (n, d) is sorted by time. Its last row is repeated to fill the last block of any size in BLOCK_SIZES."""

    def __init__(self, x: Floats, time: int, effects: Effects | None) -> None:
        self.count, self.time, self._effects = len(x), time, effects
        self.x = np.vstack([x, np.repeat(x[-1:], -len(x) % BLOCK_SIZES[-1], axis=0)])
        self.step = lattice.step if (lattice := find_lattice(x[:, time])) else 0.0
        """Zero unless all the times are on a grid."""
        times = self.x[:, time] - x[0, time]
        self.elapsed, self.reach = times[: len(x)], float(times[-1])
        self.times = np.rint(times / self.step).astype(int) if self.step else times
        """Since the first row. On a grid they are whole steps."""
        self._distinct: dict[tuple[int, ...], tuple[Floats, Indices]] = {}
        self._calendar: dict[str, tuple[Floats, Floats]] = {}

    def padded(self, values: Floats, filler: float = 0.0) -> Floats:
        """(n, ...) values, with `filler` at the repeated rows."""
        return np.concatenate([values, np.full((len(self.x) - self.count, *values.shape[1:]), filler)])

    def distinct(self, dims: tuple[int, ...]) -> tuple[Floats, Indices]:
        """One row for each combination of these inputs, and each row's place among them."""
        if dims not in self._distinct:
            keys = self.x[:, dims] if dims else np.zeros((len(self.x), 1))
            _, firsts, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
            self._distinct[dims] = self.x[firsts], places.ravel()
        return self._distinct[dims]

    def calendar(self, name: str) -> tuple[Floats, Floats]:
        """The term's columns that touch a row, and their kinds."""
        if self._effects is None:
            raise NumericalError(f"{name} needs a calendar")
        if name not in self._calendar:
            columns = self._effects.columns(name, self.x)
            used = columns.any(axis=0)
            self._calendar[name] = columns[:, used], self._effects.kinds(name)[used]
        return self._calendar[name]

    def distances(self, times: Floats) -> tuple[Floats, Indices]:
        """For (blocks, size) of `self.times`: a list of distances, and the place in it of each pair in a block."""
        blocks, size = times.shape
        if self.step and (longest := int((times[:, -1] - times[:, 0]).max())) < blocks * size * size / 4:
            places = np.abs(times[:, :, None] - times[:, None, :]) + (1 - np.eye(size, dtype=int))
            return np.append(SAME_ROW, self.step * np.arange(longest + 1)), places
        later, earlier, places = _pairs(blocks, size)
        return np.append(SAME_ROW, (times[:, later] - times[:, earlier]) * (self.step or 1.0)), places


@lru_cache(maxsize=16)
def _pairs(blocks: int, size: int) -> tuple[Indices, Indices, Indices]:
    later, earlier = np.tril_indices(size, -1)
    places = np.zeros((blocks, size, size), dtype=int)
    places[:, later, earlier] = places[:, earlier, later] = 1 + np.arange(blocks * len(later)).reshape(blocks, -1)
    return later, earlier, places
