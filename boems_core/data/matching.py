"""Which rows of a later file are rows that a dataset has already."""

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.dataset import Dataset

NEW = -1


def places_in(known: Dataset, x: Floats, y: Floats) -> Indices:
    """For each of these rows, its place in `known`, or NEW.

    A series' row is known by its time. In a table the same inputs may well be tried again, so there only a file
    that repeats most of the table can revise it.
    """
    if known.time_input is not None:
        keys = [known.time_input]
        if not has_one_row_for_each_time(known):
            keys += [dim for dim, column in enumerate(known.inputs) if column.kind == "category"]
        return equal_rows(known.x[:, keys], x[:, keys])
    same = equal_rows(np.column_stack([known.x, known.y]), np.column_stack([x, y]))
    if 2 * np.sum(same != NEW) > len(known):
        unclaimed, others = np.setdiff1d(np.arange(len(known)), same), np.flatnonzero(same == NEW)
        same[others] = np.append(unclaimed, NEW)[equal_rows(known.x[unclaimed], x[others])]
    return same


def has_one_row_for_each_time(series: Dataset) -> bool:
    return bool(np.diff(series.x[:, series.time_input or 0]).all())


def equal_rows(known: Floats, rows: Floats) -> Indices:
    """For each of `rows`, the place of its equal in `known`, or NEW. Repeats are paired in their order."""
    codes = np.unique(np.vstack([known, rows]) + 0.0, axis=0, return_inverse=True)[1].ravel()
    theirs, ours = [part * len(codes) + _occurrence(part) for part in np.split(codes, [len(known)])]
    _, there, here = np.intersect1d(theirs, ours, assume_unique=True, return_indices=True)
    places = np.full(len(rows), NEW)
    places[here] = there
    return places


def revised(known: Dataset, places: Indices, x: Floats, y: Floats) -> np.ndarray:
    """A mask of the rows that `known` has with another target or input. Saving a file again may round its numbers."""
    before, now = np.column_stack([known.x, known.y])[places], np.column_stack([x, y])
    return (places != NEW) & ~np.isclose(before, now, rtol=1e-12, atol=0).all(axis=1)


def _occurrence(codes: Indices) -> Indices:
    order = np.argsort(codes, kind="stable")
    found = np.empty_like(codes)
    found[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return found
