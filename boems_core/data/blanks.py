"""What a blank input of a table might have been: what it was in rows whose other inputs point the same way."""

import numpy as np

from boems_core.base.arrays import Floats

_DONORS, _POOL = 16, 2_000


def completions(known: Floats, x: Floats) -> Floats:
    """(m, k, d): k versions of each row of `x`, with its NaNs taken from rows of `known`, which may have NaNs too.

    This is predictive mean matching, on ranks. A row's versions do not depend on the other rows of `x`.
    """
    from scipy.spatial import KDTree  # slow to import, and every command loads this module

    pool = known[np.random.default_rng(0).permutation(len(known))[:_POOL]]
    gaps, ordered = np.isnan(pool), [np.sort(values[~np.isnan(values)]) for values in known.T]

    def ranks(rows: Floats) -> Floats:
        each = [
            sum(np.searchsorted(one, at, side) for side in ("left", "right")) / len(one) - 1
            for one, at in zip(ordered, rows.T, strict=True)
        ]
        return np.where(np.isnan(rows), 0.0, np.transpose(each))

    theirs, ours, found = ranks(pool), ranks(x), np.repeat(x[:, None], _DONORS, axis=1)
    pool = np.where(gaps, [one[len(one) // 2] for one in ordered], pool)
    products = theirs.T @ theirs + np.eye(x.shape[1])
    patterns, of_row = np.unique(np.isnan(x), axis=0, return_inverse=True)
    for number in np.flatnonzero(patterns.any(axis=1)):
        lacks, rows = patterns[number], np.flatnonzero(of_row == number)
        slopes = np.linalg.solve(products[np.ix_(~lacks, ~lacks)], products[np.ix_(~lacks, lacks)])
        lacking = gaps[:, lacks].sum(axis=1)
        able = np.flatnonzero(lacking == lacking.min())
        count = min(_DONORS, len(able))
        near = KDTree(theirs[able][:, ~lacks] @ slopes).query(
            ours[rows][:, ~lacks] @ slopes, 1 + np.arange(_DONORS) % count
        )[1]
        found[np.ix_(rows, np.arange(_DONORS), lacks)] = pool[:, lacks][able[near]]
    return found


def filled_in(known: Floats, x: Floats) -> Floats:
    """`x` with each NaN replaced by the middle one of its completions."""
    if not (rows := np.isnan(x).any(axis=1)).any():
        return x
    whole = x.copy()
    whole[rows] = np.quantile(completions(known, x[rows]), 0.5, axis=1, method="lower")
    return whole
