"""Differences and slopes of a component, with their intervals."""

from dataclasses import replace

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.explain.components import Component
from boems_core.explain.uncertainty import uncertainty_of
from boems_core.gp.surface import Interval
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import is_a

_MOST_POINTS = 200
_CHUNK_ENTRIES = 1_000_000


def contrast(part: Component, rows: Indices, weights: Floats) -> Interval:
    """A weighted sum of the component at these of the model's rows, in the units of the transformed target."""
    found = uncertainty_of(part.model).averaged(lambda model: _given(replace(part, model=model), rows, weights))
    return found.times(part.model.scaling.y_scale)


def _given(part: Component, rows: Indices, weights: Floats) -> tuple[float, float]:
    posterior = part.model.posterior
    known, x = posterior.rows, posterior.rows.x[rows]
    chunks = np.array_split(np.arange(len(x)), 1 + len(x) * len(known) // _CHUNK_ENTRIES)
    cross = sum(weights[chunk] @ covariance(part.tree, x[chunk], known.x, known.effects) for chunk in chunks)
    solved, by_level = posterior.solve(np.column_stack([cross, np.ones(len(known))])).T
    variance = weights @ covariance(part.tree, x, x, known.effects) @ weights - cross @ solved
    # The target's mean was taken off as if it were known.
    variance += solved.sum() ** 2 / by_level.sum()
    return float(solved @ known.y), max(float(variance), 1e-300)


def slope(part: Component, dim: int, among: np.ndarray | None = None) -> Interval:
    """Of the straight line through it, per coordinate of one input: over all rows, or those of a mask."""
    x = part.model.dataset.x[part.model.rows, dim]
    rows = np.arange(len(x)) if among is None else np.flatnonzero(among)
    is_straight = is_a(part.tree, lambda kernel: kernel.is_line)
    rows = rows[[x[rows].argmin(), x[rows].argmax()]] if is_straight else _some(rows)
    centred = x[rows] - x[rows].mean()
    return contrast(part, rows, centred / (centred @ centred or 1.0))


def difference(part: Component, high: Indices, low: Indices) -> Interval:
    """Its average over some rows, less that over others."""
    high, low = _some(high), _some(low)
    weights = np.concatenate([np.full(len(high), 1 / len(high)), np.full(len(low), -1 / len(low))])
    return contrast(part, np.concatenate([high, low]), weights)


def extent(part: Component) -> Interval:
    """From its lowest row to its highest."""
    return difference(part, np.argmax(part.values, keepdims=True), np.argmin(part.values, keepdims=True))


def _some(rows: Indices) -> Indices:
    """At random, because a fixed stride could meet a cycle at one phase only."""
    return rows if len(rows) <= _MOST_POINTS else np.random.default_rng(0).choice(rows, _MOST_POINTS, replace=False)
