"""Differences and slopes of a component, with their intervals, given the model's parameters."""

import numpy as np

from boems_core.arrays import Floats, Indices
from boems_core.explain.components import Component
from boems_core.explain.uncertainty import Interval
from boems_core.kernels.covariance import covariance

_MOST_POINTS = 300


def contrast(part: Component, rows: Indices, weights: Floats) -> Interval:
    """A weighted sum of the component at these of the model's rows, in the units of the transformed target."""
    posterior = part.model.posterior
    known, x = posterior.rows, posterior.rows.x[rows]
    cross = weights @ covariance(part.tree, x, known.x, known.effects)
    solved, by_level = posterior.solve(np.column_stack([cross, np.ones(len(known))])).T
    variance = weights @ covariance(part.tree, x, x, known.effects) @ weights - cross @ solved
    # The target's mean was taken off as if it were known.
    variance += solved.sum() ** 2 / by_level.sum()
    scale = part.model.scaling.y_scale
    return Interval.normal(scale * solved @ known.y, scale * np.sqrt(max(variance, 0.0)))


def slope(part: Component, dim: int, among: np.ndarray | None = None) -> Interval:
    """Of the straight line through it, per coordinate of one input: over all rows, or those of a mask."""
    x = part.model.dataset.x[part.model.rows, dim]
    rows = _some(np.arange(len(x)) if among is None else np.flatnonzero(among))
    centred = x[rows] - x[rows].mean()
    return contrast(part, rows, centred / (centred @ centred or 1.0))


def difference(part: Component, high: Indices, low: Indices) -> Interval:
    """Its average over some rows, less that over others."""
    high, low = high[:_MOST_POINTS], low[-_MOST_POINTS:]
    weights = np.concatenate([np.full(len(high), 1 / len(high)), np.full(len(low), -1 / len(low))])
    return contrast(part, np.concatenate([high, low]), weights)


def extent(part: Component) -> Interval:
    """From its lowest row to its highest."""
    return difference(part, np.argmax(part.values, keepdims=True), np.argmin(part.values, keepdims=True))


def _some(rows: Indices) -> Indices:
    """At random, because a fixed stride could meet a cycle at one phase only."""
    return rows if len(rows) <= _MOST_POINTS else np.random.default_rng(0).choice(rows, _MOST_POINTS, replace=False)
