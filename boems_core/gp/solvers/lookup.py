"""Covariances between times on a grid, where the stationary terms are computed once for each lag."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.lattice import find_lattice, slots_of
from boems_core.gp.solvers.terms import terms_of
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import Kernel, add

_FEWEST_ROWS = 600


class Lookup:
    """It is `covariance` between two sets of points, and quicker when their times lie on the rows' grid."""

    def __init__(self, rows: Rows) -> None:
        self._time, self._effects = rows.time_input or 0, rows.effects
        is_long = rows.time_input is not None and len(rows) > _FEWEST_ROWS
        lattice = find_lattice(rows.x[:, self._time]) if is_long else None
        self._origin, self._step = (lattice.origin, lattice.step) if lattice else (0.0, 0.0)

    def __call__(self, tree: Kernel, x: Floats, other: Floats) -> Floats:
        stationary, calendar, rest = ([node for _, node in placed] for placed in terms_of(tree, self._time))
        if not (self._step and stationary and len(x) * len(other)):
            return covariance(tree, x, other, self._effects)
        ticks, other_ticks = (slots_of(points[:, self._time], self._origin, self._step) for points in (x, other))
        if ticks is None or other_ticks is None or (reach := _longest_lag(ticks, other_ticks)) > len(x) * len(other):
            return covariance(tree, x, other, self._effects)
        apart = np.repeat(self._step * np.arange(reach + 1.0)[:, None], x.shape[1], axis=1)
        lags = ticks[:, None] - other_ticks
        found = covariance(add(stationary), apart, np.zeros((1, x.shape[1])))[:, 0].take(np.abs(lags, out=lags))
        if calendar or rest:
            found += covariance(add([*calendar, *rest]), x, other, self._effects)
        return found


def _longest_lag(ticks: np.ndarray, other: np.ndarray) -> int:
    return int(max(ticks.max() - other.min(), other.max() - ticks.min()))
