"""Tables that were laid out for people to read, and slips that people make in them."""

import pandas as pd
import pytest
from examples import read

from boems_core.base.errors import InputError
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset

MONTHS = pd.date_range("2021-04-01", periods=24, freq="MS")
SALES = [100 + i * i % 17 for i in range(24)]
SHOPS = [f"{'North' if i < 12 else 'South'},{i * 7 % 10},{value}" for i, value in enumerate(SALES)]


def is_the_series(data):
    return data.to_frame().to_numpy().tolist() == [list(row) for row in zip(MONTHS, SALES, strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        [f"Total,99,{sum(SALES)}", *SHOPS],
        [*SHOPS, f",99,{sum(SALES)}"],
        [*SHOPS[:12], f"North Total,9,{sum(SALES[:12])}", *SHOPS[12:], f"Grand Total,9,{sum(SALES)}"],
    ],
    ids=["first", "unlabelled", "subtotal"],
)
def test_totals_are_no_data(rows):
    assert read("region,staff,sales", *rows).y.tolist() == SALES


def test_a_doubling_series_keeps_its_last_row():
    assert len(read("step,cells", *(f"{i / 2},{2**i}" for i in range(30)))) == 30


def test_a_year_that_is_written_once_is_filled_down():
    rows = [f"{m.year if m.month == 1 or not i else ''},{m:%b},{SALES[i]}" for i, m in enumerate(MONTHS)]
    assert is_the_series(read("Year,Month,Sales", *rows))


def test_a_column_with_gaps_is_not_filled_down():
    rows = [f"{['oak', 'elm'][i % 2] if i % 5 < 2 else ''},{i * 7 % 10},{SALES[i]}" for i in range(24)]
    data = read("wood,width,y", *rows, x=("wood", "width"))
    assert data.to_frame()["wood"].tolist() == [row.split(",")[0] or "(none)" for row in rows]


def test_a_fiscal_year_runs_on_into_january():
    assert is_the_series(
        read("Year,Month,Sales", *(f"{2021 + i // 12},{m:%b},{SALES[i]}" for i, m in enumerate(MONTHS)))
    )
    wide = [["Year", *MONTHS[:12].strftime("%b")], ["2021/22", *SALES[:12]], ["2022/23", *SALES[12:]]]
    assert is_the_series(read(*(",".join(map(str, row)) for row in wide)))


def test_months_down_and_years_across():
    rows = [f"{month:%b},{i},{i + 12}" for i, month in enumerate(pd.date_range("2021", periods=12, freq="MS"))]
    assert read("Month,2021,2022", *rows).y.tolist() == list(range(24))


def test_dates_without_separators_and_iso_text_in_python():
    assert is_the_series(read("Date,Sales", *(f"{m:%d%m%Y},{v}" for m, v in zip(MONTHS, SALES, strict=True))))
    assert is_the_series(load_dataset(Arrays(MONTHS.strftime("%Y-%m-%d"), SALES)))


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    rows = [f"2024-{day:02}-03,{day}" if day <= 12 else f"{day}/03/2024,{day}" for day in range(5, 21)]
    with pytest.raises(InputError, match="swapped day and month"):
        read("date,value", *rows)


@pytest.mark.parametrize(("usual", "stray"), [("1{}%", "0.14"), ("1,{}", "1.375")])
def test_a_number_that_is_written_unlike_the_rest_is_named(usual, stray):
    rows = [f"{m:%F};{stray if i == 2 else usual.format(i)}" for i, m in enumerate(MONTHS)]
    with pytest.raises(InputError, match=f"'{stray}' on line 4"):
        read("month;rate", *rows)
    assert len(read("month;rate", *rows, missing=stray)) == len(rows) - 1


def test_an_accountants_dash_is_zero_and_a_far_date_is_asked_about():
    rows = [f"{2042 if day == 9 else 2024}-01-0{day},{' $-  ' if day == 1 else f'(${day}.00)'}" for day in range(1, 10)]
    with pytest.raises(InputError, match="'date' has 2042-01-09"):
        read("date,profit", *rows)
    assert read("date,profit", *rows, far_rows="drop").y[:2].tolist() == [0, -2]
