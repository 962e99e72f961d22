"""A run's source rows and a later file's, as one: which of these are new, and which take an old one's place."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.data.matching import NEW, equal_rows, places_in_table
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.rows.assemble import TypedRows
from boems_core.reading.rows.preparing import far_rows, without_far_rows
from boems_core.reading.rows.slips import check_unit, far_in_time
from boems_core.reading.values.cells import count_rows, quote

_FEW = 0.1  # of the rows: so many may share a time, or be corrected, without changing what kind of file it is


def merged(old: TypedRows, new: TypedRows, time: str | None, options: ReadOptions, notes: list[str]) -> TypedRows:
    """Both have the same columns, of which `time` names the time, if they are a series. It adds to the `notes`."""
    rows = old.followed_by(new)
    is_new = np.arange(len(rows.target)) >= len(old.target)
    if time is None:
        values = np.column_stack([_codes(rows.inputs), rows.target])
        places = places_in_table(values[~is_new], values[is_new])
        _check_units(rows, is_new, places, None, options)
        order = np.arange(len(old.target))
        order[places[places != NEW]] = np.flatnonzero(is_new)[places != NEW]
        return rows.at(np.append(order, np.flatnonzero(is_new)[places == NEW]))

    times, known = rows.inputs[time], rows.target.notna().to_numpy()
    keys = _keys(rows, time, ~is_new, options)
    was, comes = known & ~is_new, known & is_new
    if _is_log(keys[was]) or (options.every and _is_log(keys[comes])):
        gone = _repeats_in_log(rows, keys, was, comes, time, options)
    elif _is_log(keys[comes]) and np.bincount(keys[was]).max() == 1:
        commonest = np.bincount(keys[comes]).argmax()
        raise InputError(
            f"The run has one row for each {quote(time)}, but the new rows have {np.sum(keys[comes] == commonest):,} "
            f"for {_spoken(times[keys == commonest].iloc[0])}. Keep one series with --where, or search afresh."
        )
    else:
        gone = was & np.isin(keys, keys[comes])
    # A blank never takes a value's place. It takes another blank's, so that the latest plan holds.
    gone |= ~known & np.where(is_new, np.isin(keys, keys[was & ~gone]), np.isin(keys, keys[is_new]))

    lacking = was & ~np.isin(keys, keys[is_new])
    if 0 < 2 * lacking.sum() < was.sum():  # the whole file again
        mended = lacking & far_in_time(times.where(known)).to_numpy()
        gone |= mended
        for mask, fate in ((mended, "lay far from the rest, and went"), (lacking & ~mended, "stayed")):
            if mask.any():
                notes.append(f"{count_rows(int(mask.sum()), 'that', 'that')} the new file lacks {fate}.")
    # An old far row is in doubt again if the new rows come before it, and not from it on.
    is_doubted = far_in_time(times.where(was)) & ((times > times[comes].max()) | (options.far_rows == "drop"))
    is_far = far_rows(rows, trusted=times[was & ~is_doubted])
    kept = without_far_rows(rows.at(~gone), is_far[~gone], options, notes)
    places = equal_rows(keys[~is_new, None], keys[is_new, None])
    _check_units(replace(rows, target=rows.target.mask(is_far)), is_new, places, time, options)
    return kept.in_order_of(time)


def _codes(frame: pd.DataFrame) -> np.ndarray:
    """The same number for equal rows."""
    return frame.groupby(list(frame), dropna=False, sort=False).ngroup().to_numpy()


def _keys(rows: TypedRows, time: str, is_old: np.ndarray, options: ReadOptions) -> np.ndarray:
    """What a row is known by: its time and, where the run's times repeat, its labels."""
    keys = rows.inputs[[time]].set_axis([0], axis=1)
    if rows.utc_offsets is not None and not rows.utc_offsets.hasnans:  # the hour that comes twice in autumn
        keys[1] = rows.utc_offsets
    labels = rows.inputs.select_dtypes(exclude=float)
    if not options.every and not labels.empty and _is_log(_codes(keys)[is_old]):
        keys[2] = _codes(labels)
    return _codes(keys)


def _is_log(keys: np.ndarray) -> bool:
    return len(np.unique(keys)) < (1 - _FEW) * len(keys)


def _repeats_in_log(
    rows: TypedRows, keys: np.ndarray, was: np.ndarray, comes: np.ndarray, time: str, options: ReadOptions
) -> np.ndarray:
    """A mask of the rows to drop, where a time has several: a later file may repeat them, or bring further ones."""
    times = rows.inputs[time]
    shared = np.intersect1d(keys[was], keys[comes])
    before, again = was & np.isin(keys, shared), comes & np.isin(keys, shared)
    if options.overlap == "add" or not len(shared):
        return np.zeros_like(was)
    if options.overlap == "replace":
        return before
    values = np.column_stack([keys, np.unique(rows.target, return_inverse=True)[1]])
    is_same = equal_rows(values[before], values[again]) != NEW
    # The chance that further rows would have these values: next to none for amounts, and 1 for rows that are counted.
    chance = rows.target[again][is_same].map(rows.target[was].value_counts(normalize=True)).prod()
    is_cut = len(shared) == 1 and times[comes].min() == times[was].max()
    if is_cut and is_same.all() and chance < 0.01:
        return again
    if is_cut and chance >= 0.01 and is_same.sum() < before.sum():
        return np.zeros_like(was)
    # The file may begin part-way through its first time, whose rows then stay.
    first = np.isin(keys, keys[comes & (times == times[comes].min())])
    is_tail = bool(is_same[first[again]].all()) and not is_cut
    spanned = was & times.between(times[comes].min(), times[comes].max()).to_numpy() & ~(first & is_tail)
    repeated = is_same[~(first & is_tail)[again]].sum()
    if repeated >= (1 - _FEW) * spanned.sum() and (chance < 0.01 or len(shared) > 1):
        return np.where(first & is_tail, again, before)
    raise AmbiguousError(
        f"The run has {before.sum():,} rows at times for which the new file has {again.sum():,}, first "
        f"{_spoken(times[before].min())}. If these are further rows, give --overlap add. If they take the place of the "
        "run's, give --overlap replace.",
        "overlap",
    )


def _spoken(time: pd.Timestamp | float) -> str:
    return str(time).removesuffix(" 00:00:00").removesuffix(".0")


def _check_units(
    rows: TypedRows, is_new: np.ndarray, places: np.ndarray, time: str | None, options: ReadOptions
) -> None:
    """`places` holds the old row that each new one stands for, if any."""
    if options.far_rows == "keep":
        return
    again = np.flatnonzero(is_new)[places != NEW]
    order = np.arange(len(is_new)) if time is None else np.argsort(rows.inputs[time].to_numpy(), kind="stable")
    if is_new[order[0]] and not is_new[order[-1]] and not len(again):  # rows from before the run's
        order = order[::-1]
    past, added = order[~is_new[order]], order[is_new[order] & ~np.isin(order, again)]
    inputs = (
        [] if time is None else [values for name, values in rows.inputs.select_dtypes(float).items() if name != time]
    )
    for values in (rows.target, *inputs):
        revisions = pd.DataFrame({"before": values.to_numpy()[places[places != NEW]], "now": values.to_numpy()[again]})
        check_unit(values.iloc[past], values.iloc[added], revisions, is_series=time is not None)
