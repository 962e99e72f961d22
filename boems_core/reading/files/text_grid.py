"""Text becomes a grid of cells: comments are set aside, and the separator is the one that reads best."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse

from boems_core.base.errors import InputError
from boems_core.reading.files.long_text import Cut
from boems_core.reading.layout.grid import ROOM_FOR_TITLES, Grid, build_grid, check_grid_size, is_value

Splitter = Callable[[Iterable[str]], Iterator[tuple[int, list[str]]]]

_PREFERENCE = {"\t": 0.5, ";": 0.4, "|": 0.3, ",": 0.2}  # a rarer sign is less likely to be there by chance
_COMMENT = re.compile(r"\s*(?:#(?!N/A|DIV/|VALUE|REF|NUM|\d)|//|%(?![\w ]*[,;\t])|!|;(?=\s|$)(?!.*;))")
_WORDS = re.compile(r'"[^"]*"|\S+')
_WORDS_AND_TIMES = re.compile(
    r'"[^"]*"|\S+ \d\d?:\d\d\S*(?: [AP]M)?|\d{4} Q\d|[A-Za-z]{3,9} (?:\d\d?,? )?\d{4}\b(?![.,])|\S+'
)
_PHRASES = re.compile(r"\S+(?: \S+)*")
_MARKUP = re.compile(r'\s*(?:<(?:[!?]|html|head|body|meta|table|div)|(?:\[\s*)?\{\s*"|\[\s*\[|%PDF)', re.I)
_QUOTED_LINE = re.compile(r'"(?:[^"]|"")*"')
_SAMPLE_LINES = 40
_LONGEST_ROW = 20  # lines


def text_grid(text: str, filename: str, most_rows: int) -> Grid:
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if re.search(r"[\x00-\x08]", text[:100_000]):
        raise InputError(
            f"{filename} is a binary file, not a table. Save it as CSV, xlsx, ods or Parquet. If it is UTF-16 with no "
            "byte order mark, give --encoding utf-16-le."
        )
    if re.match(_MARKUP, text):
        raise InputError(f"{filename} is a web page, XML, JSON or PDF, not a table. Save the data as CSV or xlsx.")
    _refuse_too_many(text, most_rows)
    if (cut := Cut.of(text)) and not _is_all_quoted(cut.head.split("\n")):
        with suppress(InputError):  # which is raised again below, with the right line
            ends = _line_by_line(cut.head + cut.tail, filename, most_rows)
            if (cells := cut.filled_in(ends.cells, str(ends.separator), most_rows)) is not None:
                return replace(ends, cells=cells)
    return _line_by_line(text, filename, most_rows)


def _line_by_line(text: str, filename: str, most_rows: int) -> Grid:
    lines = io.StringIO(text, newline=None).readlines()
    if _is_all_quoted(lines):
        lines = [line.strip().removeprefix('"').removesuffix('"').replace('""', '"') + "\n" for line in lines]
    comments = _blank_out_comments(lines)
    filled = list(filterfalse(str.isspace, lines))
    if not filled:
        raise InputError(f"{filename} is empty. Give a file with a row for each observation.")
    separator, split = _best_splitter(filled)
    try:
        check_grid_size(1, len(next(split([filled[len(filled) // 2]]))[1]))
        cells = build_grid(split(lines), most_rows)
    except csv.Error as error:
        raise InputError(f"{filename} has a quotation mark that is never closed ({error}). Remove it.") from error
    headers = [next(how([comment]))[1] for comment in comments[-3:] for how in (_by(_PHRASES), split)]
    notes = (f"{len(comments):,} comment line{'s were' if len(comments) > 1 else ' was'} skipped.",) if comments else ()
    return Grid(cells, separator, commented_headers=tuple(reversed(headers)), notes=notes)


def _refuse_too_many(text: str, most_rows: int) -> None:
    """Before any line is split or copied. A line is a row unless it is empty or a quotation mark is open."""
    if (text.count("\n") or text.count("\r")) <= most_rows + ROOM_FOR_TITLES:
        return
    rows = quoted_lines = 0
    for line in re.finditer(r"[^\r\n]+", text):
        is_open = (quoted_lines > 0) != bool(line[0].count('"') % 2)
        quoted_lines = (quoted_lines + 1) % _LONGEST_ROW if is_open else 0
        rows += not is_open and bool(line[0].strip(' \t,;|"')) and not line[0].startswith("# ")
        if rows > most_rows + ROOM_FOR_TITLES:
            check_grid_size(rows, 1, most_rows)


def _is_all_quoted(lines: list[str]) -> bool:
    """A spreadsheet that took each line for one cell saves it again in quotes."""
    cells = [line.strip() for line in lines[:_SAMPLE_LINES] if line.strip()]
    return all(_QUOTED_LINE.fullmatch(cell) and not is_value(cell[1:-1]) for cell in cells)


def _blank_out_comments(lines: list[str]) -> list[str]:
    """Comments open the file. Further down, only '# ' starts one, since a label may well start with a sign."""
    comments, at_top = [], True
    for place, line in enumerate(lines):
        if line.startswith("# ") or (at_top and _COMMENT.match(line)):
            lines[place] = "\n"
            if comment := line.strip().lstrip("#/%!;").strip(" "):
                comments.append(comment)
        elif at_top and line.strip():
            at_top = False
    return comments


def _best_splitter(lines: list[str]) -> tuple[str, Splitter]:
    sample = [line[:5000] for line in lines[:: max(1, len(lines) // _SAMPLE_LINES)]]
    if _is_one_column_of_decimal_commas(sample):
        return ";", _delimited(";")
    candidates = [(sign, _delimited(sign)) for sign in _PREFERENCE]
    candidates += [(" ", _by(pattern)) for pattern in (_WORDS, _WORDS_AND_TIMES, _PHRASES)]
    scores = [_score(sign, split, sample) for sign, split in candidates]
    separator, split = candidates[scores.index(max(scores))]
    if max(scores) <= 0 or _is_one_column(sample):
        return "\t", _delimited("\t")
    return separator, _aligned(lines, split) if separator == " " else split


def _score(separator: str, split: Splitter, sample: list[str]) -> float:
    """High when lines have the same number of cells, and those cells are numbers and dates."""
    rows = [next(split([line]))[1] for line in sample]
    counts = Counter(len(row) for row in rows if len(row) > 1)
    if counts.total() < 0.3 * len(rows):
        return 0.0
    cells = [cell.strip() for row in rows for cell in row]
    in_values = sum(len(cell) for cell in cells if is_value(cell)) / max(1, sum(map(len, cells)))
    agreement = (max(counts.values()) + counts.total()) / 2 / len(rows)
    return agreement + round(in_values, 1) / 2 + _PREFERENCE.get(separator, 0.0)


def _is_one_column(sample: list[str]) -> bool:
    """Spaces may stand inside a value, as in 1 234, but not at the same count in every line and the header."""
    body = [line.strip() for line in sample[1:] or sample]
    words = {len(line.split()) for line in sample}
    splits_evenly = len(words) == 1 and words != {1} and all(map(is_value, body[0].split()))
    return not splits_evenly and all(is_value(line) and "," not in line for line in body)


def _is_one_column_of_decimal_commas(sample: list[str]) -> bool:
    title, *rest = (line.strip() for line in sample)
    if not rest or "," in title or not all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in rest):
        return False
    return any("," in line for line in rest)


def _delimited(separator: str) -> Splitter:
    def split(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        start = 1
        for row in reader:
            if reader.line_num - start > _LONGEST_ROW:
                raise csv.Error(f"it opens on line {start}")
            yield start, row
            start = reader.line_num + 1

    return split


def _by(pattern: re.Pattern[str]) -> Splitter:
    def split(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(lines, 1):
            yield number, [cell.strip('"') for cell in pattern.findall(line)]

    return split


def _aligned(lines: list[str], split: Splitter) -> Splitter:
    """Spaces cannot show an empty cell, so a short row's cells go to the columns that they stand under."""
    sample = lines[:: max(1, len(lines) // 200)]
    rows = [(line, row) for line, (_, row) in zip(sample, split(sample), strict=True) if any(map(is_value, row))]
    counts = Counter(len(row) for _, row in rows)
    width = max((count for count, seen in counts.items() if seen >= len(rows) / 4), default=0)
    spans = [_spans(line, row) for line, row in rows if len(row) == width]
    columns = [
        (min(start for start, _ in column), max(end for _, end in column)) for column in zip(*spans, strict=True)
    ]

    def place(line: str, row: list[str]) -> list[str]:
        under = [
            [place for place, (left, right) in enumerate(columns) if start < right and end > left]
            for start, end in _spans(line, row)
        ]
        cells = {places[0]: cell for places, cell in zip(under, row, strict=True) if len(places) == 1}
        return [cells.get(place, "") for place in range(width)] if len(cells) == len(row) else row

    def split_aligned(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        lines = list(lines)
        for line, (number, row) in zip(lines, split(lines), strict=True):
            if len(row) > width and len(phrases := _PHRASES.findall(line)) == width:
                yield number, phrases
            else:
                yield number, place(line, row) if 0 < len(row) < width else row

    return split_aligned


def _spans(line: str, row: list[str]) -> list[tuple[int, int]]:
    spans, end = [], 0
    for cell in row:
        start = line.index(cell, end)
        end = start + len(cell)
        spans.append((start, end))
    return spans
