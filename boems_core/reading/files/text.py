"""A text file becomes a table: comments are set aside, and the separator is the one that reads best."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv

from boems_core.base.arrays import Indices
from boems_core.base.errors import InputError
from boems_core.reading.files.source import Upload
from boems_core.reading.layout.finding import find_table
from boems_core.reading.layout.grid import (
    ROOM_FOR_TITLES,
    CellGrid,
    as_lists,
    check_grid_size,
    grid_of_rows,
    is_value,
    tidy_grid,
)
from boems_core.reading.layout.table import Table

Separator = str | re.Pattern[str]
"""A sign between cells or, where only spaces part them, the pattern of a cell."""

# A table has too few words to tell one legacy encoding from another: among more of them, a £ passes for Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# A rarer sign is less likely to be there by chance.
_PREFERENCE: dict[Separator, float] = {"\t": 0.5, ";": 0.4, "|": 0.3, ",": 0.2}
_COMMENT = re.compile(r"\s*(?:#(?!N/A|DIV/|VALUE|REF|NUM|\d)|//|%(?![\w ]*[,;\t])|!|;(?=\s|$)(?!.*;))")
_LATER_COMMENT = re.compile(r"(?m)^# .*")
_WORDS = re.compile(r'"[^"]*"|\S+')
_WORDS_AND_TIMES = re.compile(
    r'"[^"]*"|\S+ \d\d?:\d\d\S*(?: [AP]M)?|\d{4} Q\d|[A-Za-z]{3,9} (?:\d\d?,? )?\d{4}\b(?![.,])|\S+'
)
_PHRASES = re.compile(r"\S+(?: \S+)*")
_MARKUP = re.compile(r'\s*(?:<(?:[!?]|html|head|body|meta|table|div)|(?:\[\s*)?\{\s*"|\[\s*\[|%PDF)', re.I)
_QUOTED_LINE = re.compile(r'"(?:[^"]|"")*"')
_SAMPLE_LINES = 40
_SAMPLED_END = 50_000  # characters at each end of a long text
_LONGEST_ROW = 20  # lines


def text_table(upload: Upload, encoding: str | None, most_rows: int, is_report: bool) -> Table:
    """The table of a text file in `encoding`, or else in Unicode or Windows-1252."""
    text, used = _decoded(upload, encoding)
    table = _with_keys_unpacked(find_table(text_grid(text, upload.filename, most_rows), is_report))
    if encoding or used.startswith("utf"):
        return table
    note = (
        f"The file's encoding is not UTF-8, and was read as {used}. If its letters look wrong, give --encoding cp1250 "
        "(Central European), cp1251 (Cyrillic), cp932 (Japanese), cp949 (Korean), gb18030 (Chinese), mac-roman or "
        "another."
    )
    return replace(table.noting(note), causes=(note,))


def _decoded(upload: Upload, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        # Judging by one letter, it takes the first that decodes the whole file. By more, it takes a − for cp1252.
        best = from_bytes(upload.content, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=100).best()
        return (str(best), best.encoding) if best is not None else ("\0", "")
    try:
        return upload.content.decode(encoding), encoding
    except UnicodeError as error:
        raise InputError(f"{upload.filename} is not written in {encoding}. Give another --encoding.") from error


def _with_keys_unpacked(table: Table) -> Table:
    first = table.columns[0]
    if "\\" not in first or "," not in first:
        return table
    # Eurostat packs the keys of a series into one cell, under "freq,unit,geo\TIME_PERIOD".
    names = first.partition("\\")[0].split(",")
    keys = table.cells[first].str.split(",", n=len(names) - 1, expand=True).reindex(columns=range(len(names)))
    keys = keys.fillna("").astype(str).set_axis(names, axis=1)
    return replace(table, cells=keys.join(table.cells.drop(columns=[first, *names], errors="ignore")))


def text_grid(text: str, filename: str, most_rows: int) -> CellGrid:
    """The cells of delimited or aligned text. More than `most_rows` are refused before any is split."""
    text = text.lstrip("\ufeff").rstrip("\x1a")
    text = re.sub(r"(?<=[^\0]{2})\0+(?=[,;\t|\r\n\"])", "", text) if "\0" in text else text  # padding of a fixed width
    if re.search(r"[\x00-\x08]", text[:100_000]):
        raise InputError(
            f"{filename} is a binary file, not a table. Save it as CSV, xlsx, ods or Parquet. If it is UTF-16 with no "
            "byte order mark, give --encoding utf-16-le."
        )
    if re.match(_MARKUP, text):
        raise InputError(f"{filename} is a web page, XML, JSON or PDF, not a table. Save the data as CSV or xlsx.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if (count := text.count("\n")) > (room := most_rows + ROOM_FOR_TITLES):
        filled = sum(1 for _ in islice(re.finditer(r"\w.*", text), room + 1))
        check_grid_size(max(filled, count // _LONGEST_ROW), 1, most_rows)
    if _is_all_quoted(text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]):
        text = re.sub(r'(?m)^ *"(.*)" *$', r"\1", text).replace('""', '"')
    text, comments = _without_comments(text)
    if sample := _sample(text):
        separator = _best_separator(sample)
        rows = _split(sample, separator)
        check_grid_size(1, width := int(np.median(list(map(len, rows)))))
        if isinstance(separator, str):
            grid = tidy_grid(*_delimited(text, separator, width))
            check_grid_size(len(grid), grid.cells.num_columns, most_rows)
        else:
            grid = grid_of_rows(enumerate(_aligned(text.split("\n"), separator), 1), most_rows)
    if not sample or not grid:
        raise InputError(f"{filename} is empty. Give a file with a row for each observation.")
    headers = [_split([comment], how)[0] for comment in comments[:-4:-1] for how in (separator, _PHRASES)]
    notes = (f"{len(comments):,} comment line{'s were' if len(comments) > 1 else ' was'} skipped.",) if comments else ()
    return replace(
        grid, separator=separator if isinstance(separator, str) else " ", comments=tuple(headers), notes=notes
    )


def _delimited(text: str, sign: str, width: int) -> tuple[pa.Table, Indices, Indices]:
    """The cells, and each row's line and length. Rows of another `width` than the usual are padded and read again."""
    if '"' in text and f"{sign} " in text:  # Arrow takes a quotation mark after a space for a letter
        text = re.sub(rf'("[^"]*")|(?<=[{sign}]) +(?=")', r"\1", text)
    content = text.encode(errors="replace") + b"\n"
    lines = 1 + np.flatnonzero(np.diff(np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")), prepend=-1) > 1)
    cells, ragged = _read_csv(content, sign, width)
    widths = np.full(len(cells) + len(ragged), width)
    if ragged:
        widths[[row.number - 1 for row in ragged]] = [row.actual_columns for row in ragged]
        check_grid_size(len(ragged), most := widths.max())
        padded = "".join(f"{row.text}{sign * (most - row.actual_columns)}\n" for row in ragged)
        others, unclosed = _read_csv(padded.encode(), sign, most)
        if unclosed:
            raise _unclosed(lines[ragged[-1].number - 1])
        places = np.argsort(np.argsort(widths != width, kind="stable"))
        cells = pa.concat_tables([cells, others], promote_options="default").take(places)
    if len(cells) < len(lines):
        breaks = sum(pc.count_substring_regex(column, "\n+").fill_null(0).to_numpy() for column in cells.columns)
        lines = lines[np.arange(len(cells)) + np.cumsum(breaks) - breaks]
        if np.max(breaks) >= _LONGEST_ROW:
            raise _unclosed(lines[np.argmax(breaks)])
    return cells, lines, widths


def _read_csv(content: bytes, sign: str, width: int) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows of this width, and the others."""
    names, ragged = list(map(str, range(width))), []

    def set_aside(row: csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    cells = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        csv.ParseOptions(delimiter=sign, newlines_in_values=True, invalid_row_handler=set_aside),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    return cells, ragged


def _unclosed(line: int) -> InputError:
    return InputError(f"The quotation mark that opens on line {line} is never closed. Remove it.")


def _is_all_quoted(lines: list[str]) -> bool:
    """A spreadsheet that took each line for one cell saves it again in quotes."""
    cells = [line.strip() for line in lines if line.strip()]
    return all(_QUOTED_LINE.fullmatch(cell) and not is_value(cell[1:-1]) for cell in cells)


def _without_comments(text: str) -> tuple[str, list[str]]:
    """Comments open the file. Further down, only '# ' starts one, since a label may well start with a sign."""
    lines = re.finditer(r"(?m)^.*\S.*", text)
    start = next((line.start() for line in lines if not _COMMENT.match(line[0])), len(text))
    comments, rest = text[:start].split("\n"), text[start:]
    if "#" in rest and "\n# " in rest:
        comments += _LATER_COMMENT.findall(rest)
        rest = _LATER_COMMENT.sub("", rest)
    said = [line.strip().lstrip("#/%!;").strip(" ") for line in comments]
    return "\n" * text.count("\n", 0, start) + rest, list(filter(None, said))


def _sample(text: str) -> list[str]:
    """Lines from all along a short text, and from both ends of a long one."""
    start, stop = text.find("\n", _SAMPLED_END), text.rfind("\n", 0, -_SAMPLED_END)
    ends = text[:start] + text[stop:] if 0 < start < stop else text
    lines = list(filter(str.strip, ends.split("\n"))) or text.strip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    return list(filter(None, lines[:: max(1, len(lines) // _SAMPLE_LINES)]))


def _split(lines: Collection[str], separator: Separator) -> list[list[str]]:
    """The cells of each line, taken by itself."""
    if not isinstance(separator, str):
        return [[cell.strip('"') for cell in separator.findall(line)] for line in lines]
    closed = (line.replace('"', "'") if line.count('"') % 2 else line for line in lines)
    with suppress(InputError):
        cells, _, widths = _delimited("\n".join(closed), separator, 1)
        if len(cells) == len(lines):
            return [row[:width] for row, width in zip(as_lists(cells), widths, strict=True)]
    return [line.split(separator) for line in lines]  # the quotation marks do not pair up within lines


def _best_separator(lines: list[str]) -> Separator:
    sample = [line[:1000] for line in lines]
    if _is_one_column_of_decimal_commas(sample):
        return ";"
    candidates: list[Separator] = [*_PREFERENCE, _WORDS, _WORDS_AND_TIMES, _PHRASES]
    scores = [_score(separator, sample) for separator in candidates]
    return "\t" if max(scores) <= 0 or _is_one_column(sample) else candidates[scores.index(max(scores))]


def _score(separator: Separator, sample: list[str]) -> float:
    """High when lines have the same number of cells, and those cells are numbers and dates."""
    rows = _split(sample, separator)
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


def _aligned(lines: list[str], cell: re.Pattern[str]) -> Iterator[list[str]]:
    """Spaces cannot show an empty cell, so a short row's cells go to the columns that they stand under."""
    sample = lines[:: max(1, len(lines) // 200)]
    found = (list(cell.finditer(line)) for line in sample)
    rows = [row for row in found if any(is_value(one[0].strip('"')) for one in row)]
    counts = Counter(map(len, rows))
    width = max((count for count, seen in counts.items() if seen >= len(rows) / 4), default=0)
    columns = [
        (min(one.start() for one in column), max(one.end() for one in column))
        for column in zip(*(row for row in rows if len(row) == width), strict=True)
    ]
    for line in lines:
        (row,) = _split([line], cell)
        if len(row) > width and len(phrases := _PHRASES.findall(line)) == width:
            row = phrases
        elif 0 < len(row) < width:
            under = [
                [place for place, (left, right) in enumerate(columns) if one.start() < right and one.end() > left]
                for one in cell.finditer(line)
            ]
            placed = {places[0]: one for places, one in zip(under, row, strict=True) if len(places) == 1}
            row = [placed.get(place, "") for place in range(width)] if len(placed) == len(row) else row
        yield row
