"""Typed columns become a Dataset: the one place where rows are dropped, sorted and checked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import (
    MAX_CATEGORY_LEVELS,
    MAX_MAGNITUDE,
    MAX_ROWS,
    MAX_TABLE_LEVELS,
    MIN_ROWS,
    MIN_ROWS_IN_GROUP,
    MIN_SPREAD,
)
from boems_core.data.blanks import filled_in
from boems_core.data.columns import BLANK, NOT_GIVEN, Column
from boems_core.data.dataset import Dataset
from boems_core.reading.coordinates import encode_values
from boems_core.reading.values.cells import Doubt, count_rows, quote
from boems_core.reading.values.missing_codes import without_codes
from boems_core.reading.values.numeric_times import YEAR_NAME, holds_years

_OFTEN_BLANK = 0.25  # fewer blanks are gaps in the record


@dataclass(frozen=True, eq=False)
class TypedRows:
    """Columns with one index. `inputs` has float, datetime and text columns with distinct names."""

    inputs: pd.DataFrame
    target: pd.Series
    errors: pd.Series | None = None
    partial_times: tuple[np.datetime64, ...] = ()
    utc_offsets: pd.Series | None = None  # of the time, in minutes

    def at(self, labels: np.ndarray | pd.Index) -> "TypedRows":
        """Those with these index labels, or under this mask."""
        errors, offsets = (None if one is None else one.loc[labels] for one in (self.errors, self.utc_offsets))
        return TypedRows(self.inputs.loc[labels], self.target.loc[labels], errors, self.partial_times, offsets)

    def in_order_of(self, time: str) -> "TypedRows":
        return self.at(self.inputs[time].sort_values(kind="stable").index)

    def followed_by(self, later: "TypedRows") -> "TypedRows":
        """Both, with these ones' names, and numbered from 0."""

        def joined(ours: pd.Series | None, theirs: pd.Series | None) -> pd.Series | None:
            if ours is None and theirs is None:
                return None
            parts = [rows.target * np.nan if one is None else one for rows, one in ((self, ours), (later, theirs))]
            return pd.concat(parts, ignore_index=True).rename(parts[0].name)

        return TypedRows(
            pd.concat([self.inputs, later.inputs], ignore_index=True),
            pd.concat([self.target, later.target], ignore_index=True).rename(self.target.name),
            joined(self.errors, later.errors),
            (*self.partial_times, *later.partial_times),
            joined(self.utc_offsets, later.utc_offsets),
        )

    def cleaned(self, notes: list[str], keep_codes: bool) -> "TypedRows":
        """Without infinities and codes for a missing value, and within the magnitudes that can be computed with."""

        def clean(values: pd.Series) -> pd.Series:
            _check_magnitude(values := without_codes(values, notes, keep_codes))
            return values

        inputs = pd.DataFrame({label: clean(self.inputs[label]) for label in self.inputs}, self.inputs.index)
        errors = None if self.errors is None else clean(self.errors)
        return replace(self, inputs=inputs, target=clean(self.target), errors=errors)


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


def with_labels_given(inputs: pd.DataFrame) -> pd.DataFrame:
    """In a table, a row without a label has a level of its own, unless it lacks most of its inputs."""
    if time_among(inputs) is not None:
        return inputs
    labels = [name for name, values in inputs.items() if values.dtype.kind != "f"]
    is_kept = has_enough(inputs)
    return inputs.assign(**{name: inputs[name].mask(inputs[name].isna() & is_kept, NOT_GIVEN) for name in labels})


def has_enough(inputs: pd.DataFrame, fewest: int = 1) -> pd.Series:
    """A mask of the rows that have all the inputs of a series, or half of a table's, if each has `fewest` values."""
    may_lack = time_among(inputs) is None and inputs.count().min() >= fewest
    return inputs.notna().mean(axis=1) >= (0.5 if may_lack else 1.0)


def assemble(
    rows: TypedRows, name: str, notes: Sequence[str] = (), fewest: int = MIN_ROWS, earlier: Dataset | None = None
) -> tuple[Dataset, pd.Index]:
    """The dataset of these cleaned rows, and the index labels of those that it kept, in its order.

    The inputs of an `earlier` dataset stay, and so do their coordinates.
    """
    known = {column.name: column for column in earlier.inputs} if earlier else {}
    inputs, target, notes = rows.inputs, rows.target, list(notes)
    _check_size(inputs)
    complete = has_enough(
        inputs.where(target.notna(), axis=0) if time_among(inputs) is None else inputs, max(fewest, 1)
    )
    complete &= inputs.select_dtypes(exclude=float).notna().all(axis=1)
    usable = complete & target.notna()
    if usable.sum() < fewest:
        raise InputError(_too_few_rows(inputs, target, int(usable.sum()), fewest))
    if fewest > MIN_ROWS_IN_GROUP and _is_constant(target[usable]):
        raise InputError(
            f"The target '{target.name}' is constant (always {target[usable].iloc[0]:g}), so there is "
            "nothing to model. Choose another column."
        )
    inputs = _without_constants(inputs, usable, known, notes)
    for values in (target, *(inputs[label] for label in inputs)):
        _check_spread(values[usable])

    time = earlier.time_input if earlier and list(known) == list(inputs) else time_among(inputs)
    future = pd.Series(False, index=inputs.index)
    if time is not None:
        usable &= inputs.notna().all(axis=1)  # it may have become a series only now, without its constant inputs
    if time is not None and inputs.shape[1] > 1:
        future = complete & (inputs.iloc[:, time] > inputs.iloc[:, time][usable].max())
    notes += _notes_on_gaps(inputs, target, future, usable)

    kept = inputs if usable.all() else inputs[usable | future]
    if time is not None:
        notes += _notes_on_order(kept.iloc[:, time], alone=inputs.shape[1] == 1)
        if not kept.iloc[:, time].is_monotonic_increasing:
            kept = kept.sort_values(kept.columns[time], kind="stable")
    columns = tuple(describe(kept[label], known.get(label)) for label in kept)
    _check_levels(columns, MAX_TABLE_LEVELS if time is None else MAX_CATEGORY_LEVELS)
    coords = np.column_stack([encode_values(column, kept[column.name], blanks=time is None) for column in columns])
    blanks, coords = np.isnan(coords), filled_in(coords, coords)
    labels = kept.index[: usable.sum()]
    errors = None if rows.errors is None else _complete_errors(rows.errors.loc[labels], notes)
    partial: Iterable[float] = (
        columns[time].encode_times(np.array(rows.partial_times)) if rows.partial_times and time is not None else []
    )
    notes += [f"The period of {columns[time or 0].format_value(start)} is not whole." for start in partial]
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
        blanks=blanks.astype(float) if blanks.any() else None,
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
    return bool(values.nunique() <= 1)


def _check_size(inputs: pd.DataFrame) -> None:
    if len(inputs) > MAX_ROWS:
        raise InputError(f"There are {len(inputs):,} rows, past the limit of {MAX_ROWS:,}. Keep fewer rows.")


def _check_magnitude(values: pd.Series) -> None:
    if values.dtype.kind == "f" and values.abs().max() > MAX_MAGNITUDE:
        largest = float(values.loc[values.abs().idxmax()])
        raise InputError(
            f"{quote(values.name)} holds {largest:g}, past the limit of {MAX_MAGNITUDE:g}. Give it in larger units "
            f"or, if that stands for a missing value, give --missing={largest!r}."
        )


def _check_spread(values: pd.Series) -> None:
    if values.dtype.kind == "f" and 0 < (spread := values.max() - values.min()) < MIN_SPREAD:
        raise InputError(
            f"{quote(values.name)} varies by only {spread:g}, below the limit of {MIN_SPREAD:g}. Give it in smaller "
            "units."
        )


def _too_few_rows(inputs: pd.DataFrame, target: pd.Series, usable: int, fewest: int) -> str:
    message = f"Only {count_rows(usable, 'is', 'are')} usable, and at least {fewest} are needed."
    emptiest = min([target, *(values for _, values in inputs.items())], key=lambda values: values.count())
    if gaps := int(emptiest.isna().sum()):
        return f"{message} '{emptiest.name}' has no value in {gaps:,} of {len(target):,} rows."
    return f"{message} Give more data."


def _without_constants(
    inputs: pd.DataFrame, usable: pd.Series, known: Collection[str], notes: list[str]
) -> pd.DataFrame:
    constant = [label for label in inputs if label not in known and _is_constant(inputs[label][usable])]
    if len(constant) == inputs.shape[1]:
        raise InputError(f"The input '{constant[0]}' is constant, so it explains nothing. Choose another column.")
    notes += [f"The input '{label}' is constant and was left out." for label in constant]
    return inputs.drop(columns=constant)


def time_among(inputs: pd.DataFrame) -> int | None:
    """The place of the column that makes these a series, if any does."""
    kinds = [dtype.kind for dtype in inputs.dtypes]
    if "M" in kinds:
        return kinds.index("M")
    first = inputs.iloc[:, 0]
    is_yearly = kinds[0] == "f" and YEAR_NAME.search(str(first.name)) and holds_years(first) and first.is_unique
    return 0 if kinds == ["f"] or is_yearly else None


def _notes_on_gaps(inputs: pd.DataFrame, target: pd.Series, future: pd.Series, usable: pd.Series) -> list[str]:
    notes, remaining = [], ~(future | usable)
    for name, values in inputs[usable].items():
        is_number = values.dtype.kind == "f"
        if count := int((values.isna() if is_number else values.isin([NOT_GIVEN])).sum()):
            fate = "It is estimated from the other inputs" if is_number else f"That is the level {NOT_GIVEN}"
            notes.append(f"{count_rows(count, 'has', 'have')} no value for '{name}'. {fate}.")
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
    if alone and (count := int(times.duplicated().sum())):
        notes.append(f"{count_rows(count, 'repeats', 'repeat')} an earlier '{times.name}'. All were kept.")
    return notes


def describe(values: pd.Series, known: Column | None = None) -> Column:
    """The column of these values. If it is `known` already, its old values keep their coordinates."""
    name = str(values.name)
    if values.dtype.kind == "M":
        column = Column.for_times(name, values.to_numpy())
        return known if known and known.unit != column.unit else column
    if values.dtype.kind == "f":
        return known or Column(name, unit="years" if holds_years(values.dropna()) else None)
    levels = sorted(values.unique(), key=lambda level: (level != BLANK, level))
    known = known or Column(name)
    return Column(name, "category", levels=tuple(dict.fromkeys([*known.levels, *levels])), order=known.order)


def _check_levels(columns: Sequence[Column], most: int) -> None:
    for column in columns:
        if len(column.levels) > most:
            raise InputError(
                f"'{column.name}' is text with {len(column.levels):,} different values (such as "
                f"'{column.levels[-1]}'), past the limit of {most:,} for a category. Leave it out of the inputs."
            )
