"""The true optimum of a cheap function of one or two inputs, to hold a method's result against."""

import numpy as np
from scipy.ndimage import maximum_filter

from boems_core.base.arrays import Floats
from boems_core.lab.bayesopt.objectives import Objective
from boems_core.lab.bayesopt.space import Range
from boems_core.lab.bayesopt.trials import DIRECTIONS

_GRID = {1: 20_001, 2: 301}
_PEAKS = 12
_ZOOM = 3
_ROUNDS = 24
_ASIDE = np.array([1.0, 0.618])  # along no line that a formula is likely to have a pole on


def true_optimum(objective: Objective) -> float | None:
    """Zooms in on the highest peaks of a fine grid, which needs no smoothness. None if there is a pole."""
    space, sign, dims = objective.space, DIRECTIONS[objective.direction], len(objective.space)
    ranges = [(name, one) for name, one in space.items() if isinstance(one, Range)]

    def gains_at(x: Floats) -> Floats:
        values = objective.function({name: one.numbers_at(x[..., i]) for i, (name, one) in enumerate(ranges)})
        return np.where(np.isnan(values), -np.inf, sign * values)

    grid = _lattice(np.linspace(0, 1, _GRID[dims]), dims)
    gains = gains_at(grid)
    is_peak = np.isfinite(gains) & (gains == maximum_filter(gains, 3))
    if not is_peak.any():
        return None
    centres = grid[is_peak][np.argsort(-gains[is_peak], kind="stable")[:_PEAKS]]
    # The window reaches past the last step, so that it can follow a slanted valley.
    window = _lattice(np.arange(-4 * _ZOOM, 4 * _ZOOM + 1) / (_GRID[dims] - 1), dims).reshape(-1, dims)
    for round_number in range(1, _ROUNDS + 1):
        x = np.clip(centres[:, None] + window / _ZOOM**round_number, 0, 1)
        found = gains_at(x)
        centres = x[np.arange(len(x)), found.argmax(axis=1)]
    top = centres[gains_at(centres).argmax()]

    def beside(distance: float) -> float:
        x = top + distance * _ASIDE[:dims] * _lattice(np.array([-1, 1]), dims).reshape(-1, dims)
        return float(gains_at(x[((x >= 0) & (x <= 1)).all(axis=1)]).max())

    # Only at a pole does the function still climb, this close to its top.
    near, nearer = beside(1e-8), beside(1e-11)
    best, low = float(gains_at(top)), np.quantile(gains[np.isfinite(gains)], 0.05)
    if nearer - near > 0.01 * abs(near - low) + 1e-12 * abs(near):
        return None
    is_rounding = abs(best) < 1e-2 * abs(best - near) and abs(best) < 1e-6 * abs(best - low)
    return 0.0 if is_rounding or not best else sign * best


def _lattice(axis: Floats, dims: int) -> Floats:
    return np.stack(np.meshgrid(*[axis] * dims), axis=-1)
