"""Finding the table in a grid: below the titles, under its header, above the footnotes."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from boems_core.base.errors import InputError
from boems_core.reading.layout.grid import CellGrid, is_value
from boems_core.reading.layout.table import Table
from boems_core.reading.values.cells import is_missing_mark, listing, quote
from boems_core.reading.values.dates import is_date
from boems_core.reading.values.numbers import is_number
from boems_core.reading.values.numeric_times import periods_in_header

_LONGEST_PREAMBLE = 1_000
_HEADER_REACH = 12
_CELLS_TO_SAMPLE = 30_000
_UNIT = re.compile(
    r"[(\[].*[)\]]|units?:?|[-=_ ]+|%|°.*|deg ?[cfk]?|[$€£]|.*\w/\w.*|(yy|dd|mm|hh)[ymdhs/.: -]*|"
    r"[kmµnc]?(m|g|s|w|wh|pa|l|v)|[mg]wh?|hpa|pp[mb]|usd|eur|gbp|percent|number|count|index|(thousand|million)s?.*",
    re.I,
)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|(sum|summe|gesamt(ergebnis|summe)?|insgesamt|average|mean):?", re.I)


@dataclass(frozen=True)
class _Shape:
    """Which columns the body of the table fills, and which of those hold numbers or dates."""

    filled: list[int]
    valued: list[int]

    def values(self, row: list[str]) -> int:
        return sum(is_value(row[place]) for place in self.valued)

    def words(self, row: list[str]) -> int:
        return sum(not is_missing_mark(row[place]) and not is_value(row[place]) for place in self.valued)

    def is_data(self, row: list[str]) -> bool:
        key = self.valued[0]
        if is_value(row[key]):
            return True
        labels_row = key == self.filled[0] and not (row[key] and is_missing_mark(row[key]))
        return not labels_row and self.values(row) > self.words(row)


def find_table(grid: CellGrid, is_report: bool = True) -> Table:
    """A report may have totals and remarks around its rows. In a plan, every row is asked for."""
    shape = _shape_of_body(grid)
    header, start = _find_header(grid.rows(0, _LONGEST_PREAMBLE), shape) if shape.valued else (0, 1)
    while not is_report and header is not None and start - 1 > header and _has_words(grid.row(start - 1)):
        start -= 1
    stop = _end_of_data(grid, shape, start, is_report)

    notes = list(grid.notes)
    names = _names_from_comments(grid, shape, notes) if header is None else _names(grid, header, start, stop, shape)
    skipped = {"above the table": range(start if header is None else header), "below the table": range(stop, len(grid))}
    if header is not None:
        skipped["under the header"] = range(header + 1, start)
    notes += [_skipped(grid, rows, where) for where, rows in skipped.items() if rows]

    body, lines = grid.cells[start:stop], grid.lines[start:stop]
    if header is not None and len(repeats := _repeats_of(grid, header, shape)) and np.isin(repeats, lines).any():
        notes.append(f"The header stands again on line {repeats[0]}. Its repeats were skipped.")
        body, lines = body.filter(~np.isin(lines, repeats)), np.setdiff1d(lines, repeats)
    named = dict(enumerate(names))
    kept = [at for at, cells in enumerate(body.columns) if named.get(at) or pc.any(pc.not_equal(cells, "")).as_py()]
    labels = distinct_names([named.get(place, "") for place in kept], notes)
    unnamed = frozenset(label for place, label in zip(kept, labels, strict=True) if not named.get(place))
    cells: pd.DataFrame = body.select(kept).rename_columns(labels).to_pandas()
    cells.index = pd.Index(lines)
    return Table(cells, unnamed, grid.separator, notes=tuple(notes))


def _shape_of_body(grid: CellGrid) -> _Shape:
    count = min(60, max(15, _CELLS_TO_SAMPLE // grid.cells.num_columns))
    sample = np.array(grid.rows(0, len(grid), max(1, len(grid) // count)), dtype=object)
    values = np.vectorize(is_value, otypes=[bool])(sample)
    words = ~values & ~np.vectorize(is_missing_mark, otypes=[bool])(sample)
    counts = values.sum(axis=1)
    if not counts.any():
        return _Shape(list(range(sample.shape[1])), [])
    body = counts >= max(1, np.median(counts[counts > 0]) / 2 + 0.25)
    if body.sum() > 2:
        body[body.argmax()] = False  # it may be a header of years
    valued = values[body].sum(axis=0) > words[body].sum(axis=0)
    filled = valued | ((sample[body] != "").mean(axis=0) > 0.5)
    return _Shape(np.flatnonzero(filled).tolist(), np.flatnonzero(valued).tolist())


def _find_header(rows: list[list[str]], shape: _Shape) -> tuple[int | None, int]:
    """The places of the header, if there is one, and of the first row of data."""
    start = next((at for at in range(len(rows)) if _opens_data(rows[at : at + _HEADER_REACH], shape)), 0)
    if _is_header_of_values(rows[start], rows[start + 1 : start + 6], shape):
        return start, start + 1

    def merit(place: int) -> tuple[float, int]:
        row = rows[place]
        names = [row[column] for column in shape.filled if row[column]]
        units = sum(bool(_UNIT.fullmatch(name)) for name in names)
        beyond = sum(map(bool, row)) - len(names)
        penalty = 0.6 * shape.values(row) + 0.5 * (units > len(names) / 3) + 0.1 * beyond
        return len(set(names)) - penalty, place

    least = min(len(shape.filled) // 2 + 1, max(1, len(shape.filled) - 1))
    candidates = [
        place
        for place in range(max(0, start - _HEADER_REACH), start)
        if sum(bool(rows[place][column]) for column in shape.filled) >= least
        and (
            len(shape.filled) == 1
            or any(rows[place][column] for column in shape.filled[1:])
            or _is_name(rows[place][0])
        )
    ]
    if not candidates:
        return None, start
    header = max(candidates, key=merit)
    while start - 1 > header and not shape.words(rows[start - 1]) and not _is_rule(rows[start - 1]):
        start -= 1  # a first row that lacks its values is still data
    return header, start


def _is_name(cell: str) -> bool:
    return bool(re.fullmatch(r"\S+", cell)) and not cell.lower().startswith("sep=")


def _has_words(row: list[str]) -> bool:
    """In several cells, and not the names of units."""
    return sum(bool(re.search(r"\w", cell)) and not _UNIT.fullmatch(cell) for cell in row) > 1


def _is_rule(row: list[str]) -> bool:
    return all(re.fullmatch("(-{2,}|=+)?", cell) for cell in row)


def _opens_data(rows: list[list[str]], shape: _Shape) -> bool:
    """A row of data with no header close below it: a lone date among the titles does not open the table."""
    # The next three lines may be more titles that look like data. Further down, a real row ends the search.
    below = takewhile(lambda row: not (shape.is_data(row) and sum(map(bool, row)) > 1), rows[4:])
    headers = (not shape.is_data(r) and shape.words(r) > max(1, len(shape.valued) / 2) for r in (*rows[1:4], *below))
    alone = sum(map(bool, rows[0])) < len(shape.filled) or shape.words(rows[0]) > 0
    return shape.is_data(rows[0]) and not (alone and any(headers))


def _is_header_of_values(row: list[str], below: list[list[str]], shape: _Shape) -> bool:
    """Periods across the columns, or the 0, 1, 2 that pandas writes for columns without names."""

    def share_of_dates(cells: list[str]) -> float:
        known = [cells[place] for place in shape.valued if cells[place]]
        dated = [cell for cell in known if is_date(cell) and (not cell.isdigit() or "1500" < cell[:4] < "2200")]
        are_next_years = len(dated) == 2 and all(map(str.isdigit, dated)) and int(dated[1]) - int(dated[0]) == 1
        return len(set(dated)) / max(2 if are_next_years else 3, len(known))

    if len(row) > 2 and row == [str(place) for place in range(len(row))]:
        return True
    if periods_in_header(row) and not any(map(periods_in_header, below)):
        return True
    periods = [row[place] for place in shape.valued if is_date(row[place])]
    in_order = not all(map(str.isdigit, periods)) or periods in (sorted(periods), sorted(periods, reverse=True))
    mostly_dates_below = bool(below) and np.mean([share_of_dates(cells) >= 0.7 for cells in below]) > 0.5
    return share_of_dates(row) >= 0.7 and in_order and not mostly_dates_below


def _end_of_data(grid: CellGrid, shape: _Shape, start: int, is_report: bool) -> int:
    stop, labels = len(grid), grid.cells.column(shape.filled[0])
    while shape.valued and stop > max(start + 1, len(grid) - _LONGEST_PREAMBLE):
        row = grid.row(stop - 1)
        label = row[shape.filled[0]]
        is_total = is_report and _TOTAL.fullmatch(label) and pc.sum(pc.equal(labels, label)).as_py() == 1
        lacks_values = not shape.words(row) and sum(map(bool, row)) > 1
        is_asked_for = not is_report and sum(map(bool, row)) > 1 and not _TOTAL.fullmatch(label)
        if (shape.is_data(row) or lacks_values or is_asked_for) and not is_total:
            break
        stop -= 1
    return stop


def _names(grid: CellGrid, header: int, start: int, stop: int, shape: _Shape) -> list[str]:
    names = grid.row(header)[: grid.widths[header]]
    for first, *rest in grid.rows(header + 1, start):
        if first and not any(rest) and _is_name(first) and not _UNIT.fullmatch(first):
            names[0] = first  # pandas puts the name of the index under a header of several rows
    beyond = [pc.not_equal(cells, "").to_numpy() for cells in grid.cells[start:stop].columns[len(names) :]]
    longer = start + np.flatnonzero(np.any(beyond, axis=0))
    overlong = [at for at in longer[:50] if any(map(is_number, grid.row(at)[len(names) :]))]
    if not overlong:
        return names
    labels = grid.cells.column(0)[start:stop].to_pandas()
    are_row_names = labels.is_unique and (labels[0] == "1" or not is_value(labels[0]))
    if len(shape.filled) == len(names) + 1 and (are_row_names or grid.separator == " "):
        return ["", *names]  # R leaves its row names out of the header
    raise InputError(
        f"Line {grid.lines[overlong[0]]} has more cells than the header on line {grid.lines[header]}. If a cell holds "
        "the separator, as in 1,234 or 1,5, put it in quotes or save the file with semicolons."
    )


def _names_from_comments(grid: CellGrid, shape: _Shape, notes: list[str]) -> list[str]:
    # A line of units repeats itself, and a line of names does not.
    for names in sorted(grid.comments, key=lambda names: len(set(names)) < len(names)):
        if len(names) == max(shape.filled) + 1 and not any(map(is_value, names)):
            notes.append("The columns take their names from a comment.")
            return [name.strip() for name in names]
    notes.append("There is no header, so the columns are named 1, 2, 3 and so on.")
    return []


def _repeats_of(grid: CellGrid, header: int, shape: _Shape) -> np.ndarray:
    """The other lines that are like the header."""
    row, first = grid.row(header), shape.filled[0]
    alike = np.flatnonzero(pc.equal(grid.cells.column(first), row[first]).to_numpy())
    for place in shape.filled[1:] if len(alike := alike[alike > header]) else ():
        alike = alike[pc.equal(grid.cells.column(place).take(alike), row[place]).to_numpy()]
    return grid.lines[alike]


def distinct_names(names: list[str], notes: list[str]) -> list[str]:
    """The names, with its place for a blank one and a count after a repeated one. Adds `notes`."""
    seen: Counter[str] = Counter()
    labels, renamed = [], []
    for place, name in enumerate(names, 1):
        label = base = " ".join(name.split()) or str(place)
        while seen[label]:
            seen[base] += 1
            label = f"{base} ({seen[base]})"
        seen[label] += 1
        labels.append(label)
        renamed += [label] * (label != base)
    if renamed:
        notes.append(f"Repeated column names were numbered: {listing(renamed)}.")
    return labels


def _skipped(grid: CellGrid, rows: range, where: str) -> str:
    first = quote(" ".join(filter(None, grid.row(rows[0]))))
    if len(rows) == 1:
        return f"1 line {where} was skipped: {first}."
    return f"{len(rows):,} lines {where} were skipped, starting with {first}."
