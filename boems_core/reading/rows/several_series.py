"""Rows that share a time are repeated measurements of one thing, or several series, which are never mixed unasked."""

import numpy as np
import pandas as pd

from boems_core.base.limits import MIN_ROWS
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import ID_NAME
from boems_core.reading.values.cells import listing, quote

_MOST_COLUMNS = 100
# Without a label, a row's turn among those of its time stands in. Repeats that were only sorted reach about 0.8.
_PERSISTENCE_BY_TURN = 0.9


def series_labels(fields: Fields, keys: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of the columns `names` that tell apart rows with the same `keys`: the time, and any labels in use."""
    if (np.diff(keys.iloc[:, 0].to_numpy()).astype(float) > 0).all():
        return []
    if (repeats := int(keys.duplicated().sum())) < min(MIN_ROWS, 0.3 * len(keys)) or not repeats:
        return []
    cells, remaining = fields.table.cells[names[:_MOST_COLUMNS]].iloc[keys.index], {}
    for name in cells.columns:
        codes, levels = pd.factorize(cells[name])
        if not 1 < len(levels) <= len(cells) / 3:
            continue
        left = int(keys.set_axis(range(keys.shape[1]), axis=1).assign(label=codes).duplicated().sum())
        is_label = fields[name].kind == "text" or bool(ID_NAME.fullmatch(name))
        is_panel = len(levels) * (len(keys) - repeats) <= 2 * len(cells)
        if left < (0.9 if is_label else 0.02) * repeats and (is_label or is_panel):
            remaining[name] = (left, not is_label, len(levels))
    return sorted(remaining, key=remaining.__getitem__)


def ask_about_series(
    fields: Fields, keys: pd.DataFrame, target: pd.Series, labels: list[str], options: ReadOptions, notes: list[str]
) -> AmbiguousError | None:
    """The question, if rows with the same `keys` differ by their `labels` and the `options` do not say what to do."""
    is_settled = options.pool or options.aggregate
    for name in labels:
        cells = fields.table.cells[name].iloc[keys.index]
        values = cells.unique()
        held = f"There are {len(values):,} series, one for each {quote(name)} ({listing(values, 3)})"
        cures = f'Forecast each with --by "{name}", or pick one with --where "{name}={values[0]}".'
        persistence, count = (0, 1) if is_settled else _persistence(keys, cells.to_numpy(), target)
        # Three standard errors, or in a short file as much as the noise: a needless question against a wrong answer.
        if persistence > min(0.5, 3 / np.sqrt(count)):
            if options.every:
                return AmbiguousError(
                    f"{held}. {cures} Or give --aggregate sum or --aggregate mean.", "aggregate", ("sum", "mean")
                )
            return AmbiguousError(f"{held}, and they differ. {cures} {_other_cures(keys)}", "pool")
        if name == labels[-1]:
            notes.append(f"{held}. They were {'combined' if options.every else 'taken as repeats of one'}. {cures}")
    if labels or is_settled or options.every or keys.dtypes.iloc[0].kind != "M":
        return None
    if len(keys) - (times := keys.iloc[:, 0]).nunique() < min(MIN_ROWS, 0.3 * len(keys)):
        return None
    if _persistence(keys, times.groupby(times).cumcount().to_numpy(), target)[0] <= _PERSISTENCE_BY_TURN:
        return None
    return AmbiguousError(
        f"Each {quote(times.name)} has several rows, which keep apart as several series do. Give them a column that "
        f"names each series, and forecast each with --by. {_other_cures(keys)}",
        "pool",
    )


def _other_cures(keys: pd.DataFrame) -> str:
    total = "For their total, give --every and --aggregate sum. " * (keys.dtypes.iloc[0].kind == "M")
    return f"{total}If they all measure one thing, give --pool."


def _persistence(keys: pd.DataFrame, labels: np.ndarray, target: pd.Series) -> tuple[float, float]:
    """The correlation between a label's distance from its time's mean and its next one, and its degrees of freedom.

    It is 0 for repeated measurements, and near 1 for series that differ in level, trend or season.
    """
    places = list(range(keys.shape[1]))
    means = target[keys.index].groupby([*(values for _, values in keys.items()), labels]).mean()
    at_once = means.groupby(level=places)
    shares = 1 - 1 / at_once.transform("size")
    distances = (means - at_once.transform("mean"))[shares > 0]
    earlier = distances.groupby(level=[*places[1:], len(places)]).shift()
    size = np.sqrt((earlier**2).sum()) * np.sqrt((distances[earlier.notna()] ** 2).sum())
    return (distances * earlier).sum() / size if size else 0.0, max(1.0, shares.sum())
