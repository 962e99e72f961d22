"""A file that holds several series, such as two shops, is never taken for one without a warning."""

import numpy as np
import pandas as pd

from boems_core.base.limits import MIN_ROWS
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import ID_NAME
from boems_core.reading.values.cells import Doubt, listing, quote

_MOST_COLUMNS = 100


def series_labels(fields: Fields, keys: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of the columns `names` that tell apart rows with the same `keys`: the time, and any labels in use."""
    if (np.diff(keys.iloc[:, 0].to_numpy()).astype(float) > 0).all():
        return []
    if (repeats := int(keys.duplicated().sum())) < min(MIN_ROWS, 0.3 * len(keys)) or not repeats:
        return []
    cells, keys = (
        fields.table.cells[names[:_MOST_COLUMNS]].iloc[keys.index],
        keys.set_axis(range(keys.shape[1]), axis=1),
    )
    times = len(keys) - repeats
    remaining = {}
    for name in cells.columns:
        codes, levels = pd.factorize(cells[name])
        if not 1 < len(levels) <= len(cells) / 3:
            continue
        left = int(keys.assign(label=codes).duplicated().sum())
        is_label = fields[name].kind == "text" or bool(ID_NAME.fullmatch(name))
        if left < (0.9 if is_label else 0.02) * repeats and (is_label or len(levels) * times <= 2 * len(cells)):
            remaining[name] = (left, not is_label, len(levels))
    return sorted(remaining, key=remaining.__getitem__)


def note_on_series(fields: Fields, rows: pd.Index, labels: list[str], combined: bool) -> str:
    name, values = labels[0], fields.table.cells[labels[0]].iloc[rows].unique()
    held = f"The file holds {len(values):,} series, one for each {quote(name)} ({listing(values, 3)})"
    cures = f'Pick one with --where "{name}={values[0]}", or forecast each with --by "{name}".'
    if combined:
        return f"{held}, and they were combined. {cures}"
    return Doubt(f"{held}, and they are mixed here as if they were one. {cures} For their total, use --every.")
