"""Covariances between times on a grid, where the stationary terms are computed once for each lag."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.lattice import ticks_of
from boems_core.gp.solvers.terms import terms_of
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import Kernel, add

_FEWEST_ROWS = 600


class Lookup:
    """It is `covariance` between two sets of points, and quicker when their times lie on the rows' grid."""

    def __init__(self, rows: Rows) -> None:
        self._time, self._effects, self._step = rows.time_input or 0, rows.effects, 0.0
        times = rows.x[:, self._time]
        self._origin, gaps = float(times[0]), np.diff(times)
        if rows.time_input is not None and len(rows) > _FEWEST_ROWS and gaps.min() >= 0 and gaps.max() > 0:
            self._step = (times[-1] - times[0]) / np.rint(gaps / gaps[gaps > 0].min()).sum()

    def __call__(self, tree: Kernel, x: Floats, other: Floats) -> Floats:
        stationary, calendar, rest = ([node for _, node in placed] for placed in terms_of(tree, self._time))
        if not (self._step and stationary and len(x) * len(other)):
            return covariance(tree, x, other, self._effects)
        ticks, other_ticks = (ticks_of(points[:, self._time], self._origin, self._step) for points in (x, other))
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
