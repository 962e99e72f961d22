"""What sets a report apart from a table: labels that are written only once, and rows of totals."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boems_core.base.limits import MIN_ROWS
from boems_core.reading.layout.table import Table
from boems_core.reading.values.cells import FIGURES, holds_only, listing, quote, spread
from boems_core.reading.values.dates import is_date
from boems_core.reading.values.numbers import is_number


def with_labels_filled(table: Table) -> Table:
    """A merged cell, or a pivot table, names a group in its first row alone."""
    for place, name in enumerate(table.columns[:-2]):
        cells = table.cells[name]
        is_written = (cells != "").to_numpy()
        if not (is_written[:1].any() and is_written.mean() <= 0.5):
            break
        written = cells[is_written]
        # Each label opens a group of several rows. In a column with gaps, values would come side by side.
        opens_groups = (is_written[1:] & is_written[:-1]).mean() <= 0.1 * is_written.mean()
        are_labels = all(is_date(cell) or not is_number(cell) for cell in spread(written))
        if not (opens_groups and are_labels) or _names_days(written, table.cells.iloc[:, place + 1]):
            break
        table = replace(table, cells=table.cells.assign(**{name: cells.where(is_written).ffill()}))
        table = table.noting(f"{quote(name)} is written once for each group of rows, and was filled down.")
    return table


def _names_days(written: pd.Series, following: pd.Series) -> bool:
    """Words beside dates that never repeat, as holidays' names are, open no groups."""
    are_dates = all(is_date(cell) and not is_number(cell) for cell in spread(following, 20))
    return are_dates and not any(map(is_date, spread(written, 20))) and following.is_unique


def without_subtotals(table: Table) -> Table:
    """'North Total' is one only if 'North' is a label too. A plain 'Total' may be a series of its own."""
    labels = table.cells.iloc[:, 0]
    if holds_only(labels, FIGURES) or not labels.str.contains("(?i) (?:sub)?(?:total|ergebnis|summe)$").any():
        return table
    group = labels.str.replace(r"(?i) (sub)?(total|ergebnis|summe)$", "", regex=True)
    has_suffix = group != labels
    is_subtotal = has_suffix & group.isin(labels[~has_suffix & labels.isin(group[has_suffix])])
    if not is_subtotal.any():
        return table
    note = f"Rows of subtotals were left out: {listing(labels[is_subtotal].unique())}."
    return replace(table, cells=table.cells[~is_subtotal]).noting(note)


def row_of_totals(target: pd.Series) -> int | None:
    """The label of the first or last row, if its value is the sum of all the others."""
    known = target[np.isfinite(target)]
    if len(known) <= MIN_ROWS or (known != 0).sum() < MIN_ROWS or np.ptp(np.sign(known[known != 0])) > 0:
        return None
    for end, neighbour in ((0, 1), (-1, -2)):
        is_sum = np.isclose(2 * known.iloc[end], known.sum(), rtol=1e-6, atol=0)
        if is_sum and abs(known.iloc[end]) > 2.1 * abs(known.iloc[neighbour]):  # powers of two sum up so too
            return int(known.index[end])
    return None
