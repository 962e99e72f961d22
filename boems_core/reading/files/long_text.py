"""The middle of a long delimited text, which has no titles or footnotes, is split by Arrow in one go."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from boems_core.reading.layout.grid import check_grid_size, tidy

END_LENGTH = 50_000  # bytes at each end, which are read line by line
_SPACE_BEFORE_QUOTE = re.compile(rb'[\n\t,;|] +"')


@dataclass(frozen=True)
class Cut:
    """Each part is whole lines."""

    head: str
    middle: memoryview  # in UTF-8
    tail: str
    lines: int  # of the middle

    @classmethod
    def of(cls, text: str) -> "Cut | None":
        """None if the text is short, or if Arrow would misread a comment or a quotation mark in its middle."""
        content = text.encode(errors="replace")
        start, stop = content.find(b"\n", END_LENGTH) + 1, content.rfind(b"\n", 0, -END_LENGTH) + 1
        if not 0 < start < stop - END_LENGTH:
            return None
        head, middle = content[:start].decode(), memoryview(content)[start:stop]
        if head.count('"') % 2 or head.count("\r") != head.count("\r\n"):
            return None

        def has(part: bytes) -> bool:
            return content.find(part, start - 1, stop) >= 0

        if has(b"#") and has(b"\n# "):
            return None
        if has(b'"') and content.count(b'"', start, stop) % 2:
            return None
        if has(b'"') and has(b' "') and _SPACE_BEFORE_QUOTE.search(content, start - 1, stop):
            return None
        return cls(head, middle, content[stop:].decode(), content.count(b"\n", start, stop))

    def filled_in(self, ends: pd.DataFrame, separator: str, most_rows: int) -> pd.DataFrame | None:
        """The cells of the head and the tail with the middle's between them, if its lines are all rows of one width."""
        from pyarrow import csv  # slow to import, and short files need none

        above, count = self.head.count("\n"), self.lines
        head, tail = ends[ends.index <= above], ends[ends.index > above]
        if head.empty or separator == " ":
            return None
        names = [str(place) for place in range(head.iloc[-1].count())]
        try:
            table = csv.read_csv(
                pa.BufferReader(self.middle),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
                csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != count:
            return None
        middle = pd.DataFrame({place: tidy(pd.Series(cells, dtype=str)) for place, cells in enumerate(table.columns)})
        middle.index = middle.index + above + 1
        if not (is_filled := np.logical_or.reduce([middle[place] != "" for place in middle])).all():
            middle = middle[is_filled]
        check_grid_size(len(ends) + len(middle), ends.shape[1], most_rows)
        return pd.concat([head, middle, tail.set_axis(tail.index + count)]).astype(str)
