"""Typed columns become a Dataset: the one place where rows are dropped, sorted and checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_CATEGORY_LEVELS, MAX_INPUTS, MAX_ROWS, MIN_ROWS, MIN_ROWS_IN_GROUP
from boems_core.data.columns import BLANK, Column
from boems_core.data.dataset import Dataset
from boems_core.reading.coordinates import encode_values
from boems_core.reading.rows.magnitudes import check_magnitude, check_spread
from boems_core.reading.values.cells import Doubt, count_rows, quote
from boems_core.reading.values.missing_codes import without_fill_values
from boems_core.reading.values.years import YEAR_NAME, holds_years

_OFTEN_BLANK = 0.25  # fewer blanks are gaps in the record


@dataclass(frozen=True, eq=False)
class Rows:
    """Columns with one index. `inputs` has float, datetime and text columns with distinct names."""

    inputs: pd.DataFrame
    target: pd.Series
    errors: pd.Series | None = None
    partial_times: tuple[np.datetime64, ...] = ()

    def at(self, labels: np.ndarray | pd.Index) -> "Rows":
        errors = None if self.errors is None else self.errors.loc[labels]
        return replace(self, inputs=self.inputs.loc[labels], target=self.target.loc[labels], errors=errors)

    def cleaned(self, notes: list[str]) -> "Rows":
        """Without infinities and fill values, and within the magnitudes that can be computed with."""

        def clean(values: pd.Series) -> pd.Series:
            check_magnitude(values := without_fill_values(values, notes))
            return values

        inputs = pd.DataFrame({label: clean(self.inputs[label]) for label in self.inputs}, self.inputs.index)
        return Rows(inputs, clean(self.target), None if self.errors is None else clean(self.errors))


def with_blanks_filled(values: pd.Series, notes: list[str]) -> pd.Series:
    """In a column of holidays' names, or of 1s that mark promotions, a blank means that there was none."""
    if values.dtype.kind == "M" or not _OFTEN_BLANK <= values.isna().mean() < 1:
        return values
    if values.dtype.kind != "f":
        notes.append(f"{quote(values.name)} is often blank. A blank is a level of its own, called {BLANK}.")
        return values.fillna(BLANK)
    if (values.dropna() == 1).all():
        notes.append(f"{quote(values.name)} is 1 or blank. A blank counts as 0.")
        return values.fillna(0.0)
    return values


def assemble(rows: Rows, name: str, notes: Sequence[str] = (), fewest: int = MIN_ROWS) -> tuple[Dataset, pd.Index]:
    """The dataset of these cleaned rows, and the index labels of those that it kept, in its order."""
    inputs, target, notes = rows.inputs, rows.target, list(notes)
    _check_size(inputs)
    complete = inputs.notna().all(axis=1)
    usable = complete & target.notna()
    if usable.sum() < fewest:
        raise InputError(_too_few_rows(inputs, target, int(usable.sum()), fewest))
    if fewest > MIN_ROWS_IN_GROUP and _is_constant(target[usable]):
        raise InputError(
            f"The target '{target.name}' is constant (always {target[usable].iloc[0]:g}), so there is "
            "nothing to model. Choose another column."
        )
    inputs = _without_constants(inputs, usable, notes)
    for values in (target, *(inputs[label] for label in inputs)):
        check_spread(values[usable])

    time = _time_input(inputs)
    future = pd.Series(False, index=inputs.index)
    if time is not None and inputs.shape[1] > 1:
        future = complete & (inputs.iloc[:, time] > inputs.iloc[:, time][usable].max())
    notes += _notes_on_gaps(inputs, target, future)

    kept = inputs if usable.all() else inputs[usable | future]
    if time is not None:
        notes += _notes_on_order(kept.iloc[:, time], alone=inputs.shape[1] == 1)
        if not kept.iloc[:, time].is_monotonic_increasing:
            kept = kept.sort_values(kept.columns[time], kind="stable")
    columns = tuple(_describe(kept[label]) for label in kept)
    coords = np.column_stack([encode_values(column, kept[column.name]) for column in columns])
    labels = kept.index[: usable.sum()]
    errors = None if rows.errors is None else _complete_errors(rows.errors.loc[labels], notes)
    partial: Iterable[float] = (
        columns[time].encode_times(np.array(rows.partial_times)) if rows.partial_times and time is not None else []
    )
    dataset = Dataset(
        x=coords[: len(labels)],
        y=(target if target.index.equals(labels) else target.loc[labels]).to_numpy(float),
        inputs=columns,
        target=str(target.name),
        name=name,
        time_input=time,
        future_x=coords[len(labels) :],
        notes=tuple(map(str, notes)),
        errors=errors,
        warnings=tuple(str(note) for note in notes if isinstance(note, Doubt)),
        partial_times=tuple(map(float, partial)),
    )
    return dataset, labels


def _complete_errors(errors: pd.Series, notes: list[str]) -> np.ndarray | None:
    name = quote(errors.name)
    if (errors < 0).any():
        raise InputError(
            f"{name} holds {errors.min():g}, but an error bar is a standard deviation and cannot be negative. "
            f"If that stands for a missing value, give --missing={errors.min():g}."
        )
    if not (errors > 0).any():
        notes.append(f"{name} is empty or 0 in every row used, so there are no error bars.")
        return None
    if count := int(errors.isna().sum()):
        notes.append(f"{count_rows(count, 'has', 'have')} no {name}, and got the typical one, {errors.median():g}.")
    return errors.fillna(errors.median()).to_numpy(float)


def _is_constant(values: pd.Series) -> bool:
    return bool((values == values.iloc[0]).all())


def _check_size(inputs: pd.DataFrame) -> None:
    if len(inputs) > MAX_ROWS:
        raise InputError(f"There are {len(inputs):,} rows, past the limit of {MAX_ROWS:,}. Keep fewer rows.")
    if not 1 <= inputs.shape[1] <= MAX_INPUTS:
        raise InputError(f"There are {inputs.shape[1]} inputs, and the limit is 1 to {MAX_INPUTS}. Choose them.")


def _too_few_rows(inputs: pd.DataFrame, target: pd.Series, usable: int, fewest: int) -> str:
    message = f"Only {count_rows(usable, 'is', 'are')} usable, and at least {fewest} are needed."
    emptiest = min([target, *(values for _, values in inputs.items())], key=lambda values: values.count())
    if gaps := int(emptiest.isna().sum()):
        return f"{message} '{emptiest.name}' has no value in {gaps:,} of {len(target):,} rows."
    return f"{message} Give more data."


def _without_constants(inputs: pd.DataFrame, usable: pd.Series, notes: list[str]) -> pd.DataFrame:
    constant = [label for label in inputs if _is_constant(inputs[label][usable])]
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
    ordered = times.sort_values() if notes else times
    if (repeats := ordered == ordered.shift()).any():
        ordered = ordered[~repeats]
    if times.dtype.kind == "M":
        for stray, neighbour, far_end in (ordered.iloc[[0, 1, -1]], ordered.iloc[[-1, -2, 0]]):
            if len(ordered) >= MIN_ROWS and abs(stray - neighbour) > abs(neighbour - far_end):
                notes.append(f"{stray.date()} lies far from every other '{times.name}'. Check that it is no slip.")
    if alone and (count := len(times) - len(ordered)):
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
    return Column(name, "category", levels=tuple(sorted(values.unique(), key=lambda level: (level != BLANK, level))))
