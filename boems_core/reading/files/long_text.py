"""Long delimited text is split by Arrow, a block at a time. A block that is not regular is split line by line."""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boems_core.reading.layout.grid import ROOM_FOR_TITLES, check_grid_size, joined_blocks, packed_blocks

Splitter = Callable[[Iterable[str]], Iterator[tuple[int, list[str]]]]

LONG = 5_000  # lines
_CELLS_AT_ONCE = 500_000


def split_long_text(lines: list[str], separator: str, split: Splitter, most_rows: int) -> pd.DataFrame | None:
    """What `build_grid` would make of these lines, or None if they are few or a row may span several."""
    if len(lines) < LONG or separator == " " or any(line.count('"') % 2 for line in lines if '"' in line):
        return None
    # Titles and footnotes get blocks of their own, so that they slow no others.
    margin = min(ROOM_FOR_TITLES, len(lines) // 10)
    step = max(100, _CELLS_AT_ONCE // (lines[len(lines) // 2].count(separator) + 1))
    edges = [0, *range(margin, len(lines) - margin, step), len(lines) - margin, len(lines)]
    blocks: list[pd.DataFrame] = []
    for start, stop in pairwise(edges):
        part = lines[start:stop]
        block = _regular_block(part, separator, len(next(split(part))[1]))
        for one in packed_blocks(split(part), most_rows) if block is None else [block]:
            blocks += [one.set_axis(one.index + start)] if len(one) else []
        check_grid_size(sum(map(len, blocks)), max((one.shape[1] for one in blocks), default=0), most_rows)
    return joined_blocks(blocks)


def _regular_block(lines: list[str], separator: str, width: int) -> pd.DataFrame | None:
    from pyarrow import csv  # slow to import, and short files need none

    text = "".join(lines)
    if not width or ' "' in text:  # Arrow opens no quotation after a space
        return None
    names = [str(place) for place in range(width)]
    try:
        table = csv.read_csv(
            io.BytesIO(text.encode()),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines):
        return None
    columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
    is_filled = np.logical_or.reduce([pc.not_equal(column, "").to_numpy() for column in columns])
    block = pd.DataFrame({place: pd.Series(column, dtype=str) for place, column in enumerate(columns)})
    return block.set_axis(range(1, len(lines) + 1))[is_filled]
