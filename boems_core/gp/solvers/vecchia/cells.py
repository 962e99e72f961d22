"""Which rows of a table lie together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.rows import Rows

_FARTHEST = 4.0  # standard deviations. A wild value would else decide every cut.


class Cell(NamedTuple):
    """A box, open below, and its rows. The cells of a table fill all space."""

    rows: Indices
    low: Floats
    high: Floats

    def holds(self, places: Floats) -> Indices:
        return np.flatnonzero(((places > self.low) & (places <= self.high)).all(axis=1))


def places_of(x: Floats, rows: Rows) -> Floats:
    """The points `x` in a space where near means alike."""
    return np.clip(x, -_FARTHEST, _FARTHEST) * (rows.relevance or 1.0)


def cells_of(places: Floats, rows: Indices, most: int) -> Iterator[Cell]:
    """Equally full, with up to `most` of the `rows` each. Every cut is across the widest input."""

    def cut(cell: Cell, count: int) -> Iterator[Cell]:
        if count == 1:
            yield cell
            return
        dim = int(np.argmax(places[cell.rows].std(axis=0)))
        ordered = cell.rows[np.argsort(places[cell.rows, dim], kind="stable")]
        lower, upper = np.split(ordered, [len(ordered) * (count // 2) // count])
        is_cut, at = np.arange(places.shape[1]) == dim, places[lower[-1], dim]
        yield from cut(Cell(lower, cell.low, np.where(is_cut, np.minimum(at, cell.high), cell.high)), count // 2)
        yield from cut(Cell(upper, np.where(is_cut, np.maximum(at, cell.low), cell.low), cell.high), count - count // 2)

    everywhere = np.full(places.shape[1], np.inf)
    return cut(Cell(rows, -everywhere, everywhere), -(-len(rows) // most))


def nearest(places: Floats, among: Indices, cell: Cell, count: int) -> Indices:
    """Those `among` the rows that are nearest to the cell's box and, with less weight, to its middle."""
    others = places[among]
    outside, apart = others - np.clip(others, cell.low, cell.high), others - places[cell.rows].mean(axis=0)
    distances = np.einsum("ij,ij->i", outside, outside) + 0.1 * np.einsum("ij,ij->i", apart, apart)
    return among[np.argpartition(distances, count)[:count]] if count < len(among) else among


def shuffled(count: int) -> Indices:
    return np.random.default_rng(0).permutation(count)
