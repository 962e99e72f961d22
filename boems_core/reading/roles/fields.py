"""Giving each column its type: number, time, clock or text."""

import re
import string
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.reading.layout.table import Table
from boems_core.reading.options import KEEP_CODES, AmbiguousError, DecimalMark, ReadOptions
from boems_core.reading.values.cells import (
    FIGURES,
    UNCALCULATED,
    Field,
    count_rows,
    holds_only,
    label_key,
    listing,
    missing_marks,
    quote,
    spread,
    to_floats,
)
from boems_core.reading.values.dates import is_clock, is_date, parse_clocks, parse_dates
from boems_core.reading.values.local_days import on_local_clock
from boems_core.reading.values.numbers import evident_decimal_mark, is_number, parse_numbers, with_accounting_zeros
from boems_core.reading.values.numeric_times import YEAR_NAME, as_time, holds_years

_MOST_LABELS_TO_MERGE = 20_000  # more are free text
_WORDS = (string.ascii_letters + string.digits + "_ ").encode()
_TRUTHS = {"false": 0.0, "true": 1.0}
_LIMIT = "[<>≤≥]=? ?"


class Fields:
    """The typed columns of a table. Each is read when first asked for, and has its rows numbered from 0."""

    def __init__(self, table: Table, options: ReadOptions, whole: Table | None = None) -> None:
        """`whole` is the table before any rows were filtered out, whose other dates may settle an order."""
        self.table = table
        self.options = options
        self._whole = whole or table
        self._read: dict[str, Field] = {}

    def __getitem__(self, name: str) -> Field:
        if name not in self._read:
            field = self._type(self.table.cells[name])
            offsets = None if field.utc_offsets is None else field.utc_offsets.reset_index(drop=True)
            field = replace(field, values=field.values.reset_index(drop=True), utc_offsets=offsets)
            self._read[name] = on_local_clock(field, self.options.zone)
        return self._read[name]

    def _type(self, cells: pd.Series) -> Field:
        if self.table.sheet is not None and (is_formula := cells == UNCALCULATED).any():
            raise InputError(
                f"{quote(cells.name)} has formulas with no saved value ({is_formula.sum():,}, from line "
                f"{is_formula.idxmax()} on). Open the workbook in a spreadsheet and save it, so that they are "
                "calculated, or choose other columns with --x and --y."
            )
        codes = [code.strip() for code in self.options.missing if code != KEEP_CODES]
        coded = np.zeros(len(cells), dtype=bool)
        if codes:
            coded = cells.str.lower().isin([code.lower() for code in codes]).to_numpy()
            cells = cells.mask(coded, "")
        stored = self.table.stored.get(str(cells.name))
        if stored in ("number", "clock"):
            field = Field(stored, to_floats(cells))
        elif cells.iloc[:20].str.lower().isin(_TRUTHS).any() and (truths := _as_truths(cells)):
            field = truths
        elif holds_only(cells, FIGURES + b"TZ") or holds_only(cells, _WORDS):
            field = self._parse(cells)
        else:
            field = self._with_limits(cells) or self._parse(with_accounting_zeros(cells))
        if field.kind == "number" and stored == "text":
            field = self._labels(cells)
        if field.kind == "number":
            numeric = pd.to_numeric(
                pd.Series(codes, dtype=str).str.replace(",", ".").str.replace("−", "-"), errors="coerce"
            )
            if codes:
                coded = coded | field.values.isin(numeric.dropna()).to_numpy()
                field, cells = replace(field, values=field.values.mask(coded)), cells.mask(coded, "")
            name = str(cells.name)
            opens_file = name == self.table.columns[0] and (name in self.table.unnamed)
            if name != self.options.y:
                field = as_time(field, cells, opens_file, self.options.dayfirst, self.table.counts_from_1904) or field
            if field.kind == "number" and not YEAR_NAME.search(name) and holds_years(field.values):
                note = f"{quote(name)} was read as calendar years. If it is not, put its unit in its name."
                field = replace(field, notes=(*field.notes, note))
        if coded.any():
            note = f"In {quote(cells.name)}, {listing(codes)} counts as missing, as you asked."
            field = replace(field, notes=(*field.notes, note))
        return field

    def _with_limits(self, cells: pd.Series) -> Field | None:
        """A laboratory's <1 and >100 among measured numbers. Without those, they are the labels of bands."""
        if not (is_limit := cells.str.match(_LIMIT + r"[\d.,]")).any():
            return None
        measured = spread(cells[~is_limit & ~missing_marks(cells)])
        field = self._parse(cells.str.replace(f"^{_LIMIT}", "", regex=True))
        if field.kind != "number" or not len(measured) or measured.map(is_number).mean() < 0.5:
            return None
        is_below = is_limit & cells.str.match("[<≤]")
        notes = [
            f"In {quote(cells.name)}, {count_rows(int(rows.sum()), 'is', 'are')} {side} a limit "
            f"({listing(cells[rows].unique(), 3)}), and each counts as {taken}."
            for rows, side, taken in (
                (is_below, "below", "half the limit"),
                (is_limit & ~is_below, "above", "the limit"),
            )
            if rows.any()
        ]
        return replace(field, values=field.values.mask(is_below, field.values / 2), notes=(*field.notes, *notes))

    def _parse(self, cells: pd.Series) -> Field:
        sample = spread(cells[~missing_marks(cells)] if missing_marks(spread(cells)).any() else cells).tolist()
        numbers = [cell for cell in sample if is_number(cell)]
        dates = [cell for cell in sample if is_date(cell)]
        # 31.12.2020 and 2020 Q1 pass for numbers at a glance, and 2020 for a date.
        sure_dates = [cell for cell in dates if not re.fullmatch(r"\d+( ?\*+)?", cell)]
        if len(sure_dates) > len(sample) / 2 or (len(dates) > 0.9 * len(sample) and len(sure_dates) > len(sample) / 4):
            return self._dates(cells)
        if sum(map(is_clock, sample)) > len(sample) / 2:
            return parse_clocks(cells)
        words = {cell for cell in sample if not is_number(cell)}
        if len(numbers) >= len(sample) / 2 or (len(words) <= 2 and len(set(numbers)) > 5):
            is_workbook = self.table.sheet is not None
            field = parse_numbers(cells, self.options.decimal, self._decimal_elsewhere(cells), is_workbook)
            is_labels = field.problem and cells.nunique() <= 12 and not isinstance(field.problem, AmbiguousError)
            if not (is_labels and len(cells) > 2 * cells.nunique()):
                return field
        return self._labels(cells)

    def _dates(self, cells: pd.Series) -> Field:
        field = parse_dates(cells, self.options.dayfirst)
        whole = self._whole.cells.get(cells.name)
        if isinstance(field.problem, AmbiguousError) and whole is not None and len(whole) > len(cells):
            settled = [first for first in (True, False) if not parse_dates(whole, first).problem]
            if len(settled) == 1:
                return parse_dates(cells, settled[0])
        if field.problem and cells.nunique() < 8 and len(cells) > 2 * cells.nunique():
            return self._labels(cells)  # bands such as 1-2 and 3-5
        return field

    def _decimal_elsewhere(self, cells: pd.Series) -> DecimalMark | None:
        """For a column of 1,234 or 1.234 alone: what the file's other numbers, or its separator, suggest."""
        separator = self.table.separator
        if separator is None:
            return "point"
        if self._decimal_of_file:
            return self._decimal_of_file
        if cells.str.contains(",", regex=False).any():
            return "point" if separator == "," else "comma" if separator == ";" else None
        return None if separator == ";" else "point"

    @cached_property
    def _decimal_of_file(self) -> DecimalMark | None:
        cells = self._whole.cells
        sample = cells.iloc[:: max(1, cells.size // 5000)].to_numpy().ravel()
        return evident_decimal_mark(pd.Series(sample, dtype=str))

    def _labels(self, cells: pd.Series) -> Field:
        """NA may be North America or Namibia, Na sodium and Nat a name. They are gaps only where the file shows it."""
        distinct = cells.drop_duplicates()
        missing = missing_marks(distinct) & ~distinct.isin(("Na", "Nan", "Nat", "NAT"))
        if (distinct == "NA").any():
            among_codes = distinct[~missing].str.isupper().mean() > 0.5
            if among_codes or not ((cells == "NA").mean() > 0.5 or self._marks_gaps_with_na):
                missing &= distinct != "NA"
        return _merged_labels(cells, distinct, missing)

    @cached_property
    def _marks_gaps_with_na(self) -> bool:
        """As R does, in its columns of numbers too."""
        others = (cells[cells != "NA"] for _, cells in self._whole.cells.items() if (cells == "NA").any())
        return any(spread(cells).map(is_number).mean() > 0.5 for cells in others if len(cells))


def _as_truths(cells: pd.Series) -> Field | None:
    values = cells.str.lower().map(_TRUTHS).astype(float)
    return Field("number", values) if missing_marks(cells[values.isna()]).all() else None


def _merged_labels(cells: pd.Series, distinct: pd.Series, missing: pd.Series) -> Field:
    notes = []
    if len(marks := distinct[missing & (distinct != "")]):
        notes.append(f"In {quote(cells.name)}, {listing(marks)} counts as missing.")
    labels = cells.mask(cells.isin(distinct[missing]), np.nan) if missing.any() else cells
    if len(distinct) <= _MOST_LABELS_TO_MERGE and not distinct[~missing].map(label_key).is_unique:
        spellings = labels.value_counts().index
        usual = {label_key(label): label for label in reversed(spellings)}
        merged = {label: usual[label_key(label)] for label in spellings if usual[label_key(label)] != label}
        # A and a may well be two alleles or grades.
        if merged := {label: into for label, into in merged.items() if len(label) > 1 or label.swapcase() != into}:
            notes.append(
                f"In {quote(cells.name)}, labels that differ only in letter case or in how they were typed were "
                f"merged: {listing(merged)}."
            )
            labels = labels.map(merged).fillna(labels).astype(str)
    return Field("text", labels, tuple(notes))
