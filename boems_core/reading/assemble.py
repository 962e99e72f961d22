"""Typed columns become a Dataset: the one place where rows are dropped, sorted and checked."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from boems_core.dataset.columns import Column
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.limits import MAX_CATEGORY_LEVELS, MAX_INPUTS, MAX_ROWS, MIN_ROWS
from boems_core.reading.coordinates import encode_values

YEAR_NAME = re.compile(r"(?<![a-z])(years?|yr|yy|yyyy|jahr|ann[ée]e|año|anno|ano|jaar|år|rok)(?![a-z])", re.I)
_VAGUE_NAME = re.compile(r"x?\d*|t|.*(time|date|period).*", re.I)


def count_rows(count: int, singular: str, plural: str) -> str:
    return f"1 row {singular}" if count == 1 else f"{count:,} rows {plural}"


def holds_years(values: pd.Series) -> bool:
    """Whether a numeric column is calendar years, by its name or, where that says little, by its range."""
    name, known = str(values.name), values.dropna()
    if YEAR_NAME.search(name):
        return bool(known.between(0, 3000).all())
    return bool(_VAGUE_NAME.fullmatch(name) and len(known) and known.between(1500, 2200).all())


def assemble(inputs: pd.DataFrame, target: pd.Series, name: str, notes: Sequence[str] = ()) -> Dataset:
    """`inputs` has float, datetime and text columns with distinct names, and the same index as `target`."""
    return assemble_with_rows(inputs, target, name, notes)[0]


def assemble_with_rows(
    inputs: pd.DataFrame, target: pd.Series, name: str, notes: Sequence[str] = ()
) -> tuple[Dataset, pd.Index]:
    """The dataset, and the index labels of the rows that it kept, in its order."""
    notes = list(notes)
    _check_size(inputs)
    inputs, target = _without_infinities(inputs, target, notes)
    complete = inputs.notna().all(axis=1)
    usable = complete & target.notna()
    if usable.sum() < MIN_ROWS:
        raise InputError(_too_few_rows(inputs, target, int(usable.sum())))
    if target[usable].nunique() == 1:
        raise InputError(
            f"The target '{target.name}' is constant (always {target[usable].iloc[0]:g}), so there is "
            "nothing to model. Choose another column."
        )
    inputs = _without_constants(inputs, usable, notes)

    time = _time_input(inputs)
    future = pd.Series(False, index=inputs.index)
    if time is not None and inputs.shape[1] > 1:
        future = complete & (inputs.iloc[:, time] > inputs.iloc[:, time][usable].max())
    notes += _notes_on_gaps(inputs, target, future)

    kept = inputs[usable | future]
    if time is not None:
        notes += _notes_on_order(kept.iloc[:, time], alone=inputs.shape[1] == 1)
        kept = kept.sort_values(kept.columns[time], kind="stable")
    columns = tuple(_describe(kept[label]) for label in kept)
    coords = np.column_stack([encode_values(column, kept[column.name]) for column in columns])
    rows = kept.index[: usable.sum()]
    y = target.loc[rows].to_numpy(float)
    return Dataset(coords[: len(y)], y, columns, str(target.name), name, time, coords[len(y) :], tuple(notes)), rows


def _check_size(inputs: pd.DataFrame) -> None:
    if len(inputs) > MAX_ROWS:
        raise InputError(f"There are {len(inputs):,} rows, past the limit of {MAX_ROWS:,}. Keep fewer rows.")
    if not 1 <= inputs.shape[1] <= MAX_INPUTS:
        raise InputError(f"There are {inputs.shape[1]} inputs, and the limit is 1 to {MAX_INPUTS}. Choose them.")


def _without_infinities(inputs: pd.DataFrame, target: pd.Series, notes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    for values in [*(values for _, values in inputs.select_dtypes("number").items()), target]:
        if count := int(np.isinf(values).sum()):
            notes.append(f"{count_rows(count, 'has', 'have')} an infinite '{values.name}', which counts as missing.")
    return inputs.replace([np.inf, -np.inf], np.nan), target.replace([np.inf, -np.inf], np.nan)


def _too_few_rows(inputs: pd.DataFrame, target: pd.Series, usable: int) -> str:
    message = f"Only {count_rows(usable, 'is', 'are')} usable, and at least {MIN_ROWS} are needed."
    emptiest = min([target, *(values for _, values in inputs.items())], key=lambda values: values.count())
    if gaps := int(emptiest.isna().sum()):
        return f"{message} '{emptiest.name}' has no value in {gaps:,} of {len(target):,} rows."
    return f"{message} Give more data."


def _without_constants(inputs: pd.DataFrame, usable: pd.Series, notes: list[str]) -> pd.DataFrame:
    constant = [label for label in inputs if inputs[label][usable].nunique() == 1]
    if len(constant) == inputs.shape[1]:
        raise InputError(f"The input '{constant[0]}' is constant, so it explains nothing. Choose another column.")
    notes += [f"The input '{label}' is constant and was left out." for label in constant]
    return inputs.drop(columns=constant)


def _time_input(inputs: pd.DataFrame) -> int | None:
    kinds = [dtype.kind for dtype in inputs.dtypes]
    if "M" in kinds:
        return kinds.index("M")
    first = inputs.iloc[:, 0]
    is_yearly = kinds[0] == "f" and YEAR_NAME.search(str(first.name)) and holds_years(first) and first.is_unique
    return 0 if kinds == ["f"] or is_yearly else None


def _notes_on_gaps(inputs: pd.DataFrame, target: pd.Series, future: pd.Series) -> list[str]:
    notes, remaining = [], ~future
    for values in [target, *(values for _, values in inputs.items())]:
        if count := int((remaining & values.isna()).sum()):
            verb = "was" if count == 1 else "were"
            notes.append(f"{count_rows(count, 'had', 'had')} no value for '{values.name}' and {verb} left out.")
        remaining = remaining & values.notna()
    if count := int(future.sum()):
        notes.append(f"The last {count_rows(count, 'has', 'have')} inputs but no target, and can be forecast.")
    return notes


def _notes_on_order(times: pd.Series, alone: bool) -> list[str]:
    notes = []
    if not times.is_monotonic_increasing:
        order = "ran backwards" if times.is_monotonic_decreasing else "were out of order"
        notes.append(f"The rows {order} and were sorted by '{times.name}'.")
    if times.dtype.kind == "M":
        ordered = times.drop_duplicates().sort_values()
        for stray, neighbour, far_end in (ordered.iloc[[0, 1, -1]], ordered.iloc[[-1, -2, 0]]):
            if len(ordered) >= MIN_ROWS and abs(stray - neighbour) > abs(neighbour - far_end):
                notes.append(f"{stray.date()} lies far from every other '{times.name}'. Check that it is no slip.")
    if alone and (count := int(times.duplicated().sum())):
        notes.append(f"{count_rows(count, 'repeats', 'repeat')} an earlier '{times.name}'. All were kept.")
    return notes


def _describe(values: pd.Series) -> Column:
    name = str(values.name)
    if values.dtype.kind == "M":
        return Column.for_times(name, values.to_numpy())
    if values.dtype.kind == "f":
        return Column(name, unit="years" if holds_years(values) else None)
    if values.nunique() > MAX_CATEGORY_LEVELS:
        raise InputError(
            f"'{name}' is text with {values.nunique():,} different values (such as '{values.iloc[0]}'), past "
            f"the limit of {MAX_CATEGORY_LEVELS} for a category. Leave it out of the inputs."
        )
    return Column(name, "category", levels=tuple(sorted(values.unique())))
