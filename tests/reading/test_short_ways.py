"""Arrow's results are those of a careful reader: for clean columns of numbers and times, and for lines."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boems_core.base.errors import InputError
from boems_core.reading.files.text import text_grid
from boems_core.reading.values import dates, numbers


def outcome(field):
    return field.values.astype(str).fillna("").tolist(), field.notes, str(field.problem), field.in_utc


def one_slip(clean, slips):
    """Clean cells, of which one may be replaced."""
    cells = st.tuples(st.lists(clean, min_size=3, max_size=8), st.lists(slips, max_size=1))
    return cells.map(lambda both: pd.Series([*both[0], *both[1]], name="cells", dtype=str))


NUMBERS = [st.from_regex(rf"-?[0-9]{{1,4}}({mark}[0-9]{{1,4}})?", fullmatch=True) for mark in (r"\.", ",", "")]


@settings(max_examples=80)
@given(
    cells=st.one_of([one_slip(clean, st.text("0123456789-+.,e", max_size=6)) for clean in NUMBERS]),
    chosen=st.sampled_from([None, None, "point", "comma"]),
)
def test_numbers(cells, chosen):
    quick = numbers.parse_numbers(cells, chosen)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numbers, "_bare_numbers", lambda *_: None)
        assert outcome(numbers.parse_numbers(cells, chosen)) == outcome(quick)


MOMENTS = st.datetimes(pd.Timestamp("1700").to_pydatetime(), pd.Timestamp("2200").to_pydatetime())
SPELLINGS = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.25"]
SLIPS = st.sampled_from(["", "-", "2021-02-30", "2021-03", "2021", "2021-03-01 24:00", "2021-3-1", "2021-03-01 07"])


@settings(max_examples=60)
@given(st.one_of([one_slip(MOMENTS.map(f"{{:{spelling}}}".format), SLIPS) for spelling in SPELLINGS]))
def test_times(cells):
    quick, grain = dates.parse_periods(cells)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dates, "_iso_times", lambda _: None)
        careful, its_grain = dates.parse_periods(cells)
    assert (outcome(careful), its_grain) == (outcome(quick), grain)


CELLS = st.text('ab1 ,"\n', max_size=5)


@settings(max_examples=60)
@given(st.lists(st.lists(CELLS, max_size=5), max_size=6), st.sampled_from(["\n", "\r\n", "\r"]))
def test_ragged_and_quoted_rows_have_the_cells_and_lines_that_the_standard_library_finds(odd, ending):
    regular = [[f"2021-03-{day:02}", day, day / 4] for day in range(1, 11)]
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows([*regular, *odd, *regular])
    reader, expected, line = csv.reader(io.StringIO(file.getvalue())), {}, 1
    for row in reader:
        if any(map(str.strip, row)):
            expected[line] = [cell.replace("\n", " ").strip() for cell in row]
        line = reader.line_num + 1
    grid = text_grid(file.getvalue().replace("\n", ending), "data.csv", 1000)
    rows = zip(grid.lines, grid.rows(0, len(grid)), grid.widths, strict=True)
    assert {line: row[:width] for line, row, width in rows} == expected


@pytest.mark.parametrize(
    ("line", "cells"),
    [('1, "2,3", 4', ["1", "2,3", "4"]), ('5",2,3', ['5"', "2", "3"]), ('="007",\'-1,\u00a0３', ["007", "-1", "3"])],
)
def test_cells_lose_what_only_wraps_them(line, cells):
    assert text_grid("\n".join(["# made today", "a,b,c", line, "# later", "7,8,9"]), "", 9).row(1) == cells


@pytest.mark.parametrize("line", ['1,2,"3', '1,"2,3'])
def test_a_quotation_mark_that_is_never_closed_is_named(line):
    with pytest.raises(InputError, match="opens on line 31"):
        text_grid("\n".join([*["1,2,3"] * 30, line, *["1,2,3"] * 30]), "", 99)
