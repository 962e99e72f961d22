"""Predictions from a large table: each point from the rows nearest to it, and from a random overview."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.kernels.tree import Kernel, leaves

_OVERVIEW_ROWS = 300
_NEIGHBOURS = 120
_CELL_ROWS = 250


def predict_nearby(tree: Kernel, variances: Floats, rows: Rows, at: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of the function. A point's do not depend on what else is asked for."""
    stretch = _stretch(tree, at.shape[1])
    places = rows.x * stretch
    index = KDTree(places)
    overview = np.random.default_rng(0).choice(len(rows), _OVERVIEW_ROWS, replace=False)
    mean, variance = np.empty(len(at)), np.empty(len(at))
    for cell, asked in _cells(places, np.arange(len(rows)), at * stretch, np.arange(len(at))):
        # The cell's surroundings, so that a point at its edge has rows on both sides.
        around = index.query(places[cell[:: len(cell) // 8 + 1]], _NEIGHBOURS)[1]
        chosen = np.unique(np.concatenate([cell, around.ravel(), overview]))
        mean[asked], variance[asked] = DensePosterior(tree, variances[chosen], rows.take(chosen)).latent(at[asked])
    return mean, variance


def _stretch(tree: Kernel, inputs: int) -> Floats:
    """Each input in units of its shortest lengthscale, so that near means alike."""
    stretch = np.full(inputs, 1e-3)
    for leaf in leaves(tree):
        if leaf.dim is not None:
            stretch[leaf.dim] = max(stretch[leaf.dim], 1.0 / (leaf.get("lengthscale") or 3.0))
    return stretch


def _cells(places: Floats, rows: Indices, at: Floats, asked: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Halves the rows along their widest input. Yields each cell's rows with the points that fall in it."""
    if not len(asked):
        return
    if len(rows) <= _CELL_ROWS:
        yield rows, asked
        return
    dim = int(np.argmax(places[rows].std(axis=0)))
    low, high = np.array_split(rows[np.argsort(places[rows, dim], kind="stable")], 2)
    is_low = at[asked, dim] <= places[low[-1], dim]
    yield from _cells(places, low, at, asked[is_low])
    yield from _cells(places, high, at, asked[~is_low])
