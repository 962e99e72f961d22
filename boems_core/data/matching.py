"""Which rows and events of a later file are ones that a run has already."""

from collections.abc import Sequence

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.calendar import Event
from boems_core.data.dataset import Dataset

NEW = -1


def places_in(known: Dataset, x: Floats, y: Floats) -> Indices:
    """For each of these rows, its place in `known`, or NEW.

    A series' row is known by its time and, where times repeat, its labels.
    """
    if known.time_input is not None:
        keys = [known.time_input]
        if not np.diff(known.x[:, known.time_input]).all():
            keys += [dim for dim, column in enumerate(known.inputs) if column.kind == "category"]
        return equal_rows(known.x[:, keys], x[:, keys])
    return places_in_table(np.column_stack([known.given_x, known.y]), np.column_stack([x, y]))


def places_in_table(known: Floats, rows: Floats) -> Indices:
    """For each of `rows`, its place in `known`, or NEW. Both have the target last.

    The same inputs may well be tried again, so only a file that repeats most of the table can revise it.
    """
    same = equal_rows(known, rows)
    if 2 * np.sum(same != NEW) > len(known):
        unclaimed, others = np.setdiff1d(np.arange(len(known)), same), np.flatnonzero(same == NEW)
        same[others] = np.append(unclaimed, NEW)[equal_rows(known[unclaimed, :-1], rows[others, :-1])]
    return same


def equal_rows(known: Floats, rows: Floats) -> Indices:
    """For each of `rows`, the place of its equal in `known`, or NEW. Repeats are paired in their order."""
    codes = np.unique(np.nan_to_num(np.vstack([known, rows]), nan=np.inf) + 0.0, axis=0, return_inverse=True)[1].ravel()
    theirs, ours = [part * len(codes) + _occurrence(part) for part in np.split(codes, [len(known)])]
    _, there, here = np.intersect1d(theirs, ours, assume_unique=True, return_indices=True)
    places = np.full(len(rows), NEW)
    places[here] = there
    return places


def revised(known: Dataset, places: Indices, x: Floats, y: Floats) -> np.ndarray:
    """A mask of the rows that `known` has with another target or input. Saving a file again may round its numbers."""
    before, now = np.column_stack([known.given_x, known.y])[places], np.column_stack([x, y])
    return (places != NEW) & ~np.isclose(before, now, rtol=1e-12, atol=0, equal_nan=True).all(axis=1)


def joined_events(
    known: tuple[Event, ...] | None, later: tuple[Event, ...] | None, series: Sequence[Dataset]
) -> tuple[Event, ...] | None:
    """The events of a run on these `series`, and the `later` ones, each of which replaces a namesake that it overlaps.

    A list that repeats all the past events is the whole calendar, so a planned one that it lacks was called off.
    """
    if not (known and later):
        return later or known
    today = max(str(one.inputs_frame(one.x[-1]).iloc[0, one.time_input or 0])[:10] for one in series)
    past = {event for event in known if event[0] <= today}
    is_whole = bool(past) and past <= set(later)

    by_name: dict[str, list[Event]] = {}
    for event in later:
        by_name.setdefault(event[2], []).append(event)

    def stays(first: str, last: str, name: str) -> bool:
        is_changed = any(first <= end and start <= last for start, end, _ in by_name.get(name, ()))
        return (first, last, name) in by_name.get(name, ()) or not (is_changed or (is_whole and first > today))

    return tuple(dict.fromkeys([*(event for event in known if stays(*event)), *later]))


def _occurrence(codes: Indices) -> Indices:
    order = np.argsort(codes, kind="stable")
    found = np.empty_like(codes)
    found[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return found


def places_among(dataset: Dataset, some: Dataset) -> tuple[int, ...]:
    """The rows of `dataset` that equal one of `some`, in their order."""
    if not len(some):
        return ()
    places = equal_rows(np.column_stack([dataset.given_x, dataset.y]), np.column_stack([some.given_x, some.y]))
    return tuple(sorted(places[places != NEW].tolist()))
