"""Long, clean columns are read by Arrow. The result, notes and errors are those of the careful way."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boems_core.base.errors import InputError
from boems_core.reading.files import long_text
from boems_core.reading.files.text_grid import text_grid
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


def cells_of(text):
    try:
        grid = text_grid(text, "data.csv", 1000)
    except InputError as error:
        return str(error)
    return grid.cells.fillna("padding").to_dict(), grid.notes


REGULAR = ["", ",,", " 1 ,\u00a02,３", '"a,b","say ""x""",3', 'a"b"c,"d"e,3', '="007",\'-1,#3', "   ,,"]
IRREGULAR = ["1,2", "1,2,3,4", "# a, b, c", '1, "2,3"', '1,2,"3\n4"', '1,2,"3', "1,2,3\r4,5,6", '5",2,3']


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("line", REGULAR + IRREGULAR)
def test_lines(monkeypatch, line, ending):
    rows = [f"2021-03-{day:02},{day},{day / 4}" for day in range(1, 29)]
    text = ending.join(["# made today", "Title", "date,a,b", *rows, line, *rows, "Source: us"])
    careful = cells_of(text)
    monkeypatch.setattr(long_text, "END_LENGTH", 200)
    middles, filled_in = [], long_text.Cut.filled_in
    monkeypatch.setattr(long_text.Cut, "filled_in", lambda *given: middles.append(filled_in(*given)) or middles[-1])
    assert cells_of(text) == careful
    assert any(middle is not None for middle in middles) == (line in REGULAR)
