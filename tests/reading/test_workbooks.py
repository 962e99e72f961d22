"""Workbooks and Parquet files, which hold more than their cells."""

from datetime import datetime, timedelta

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import LineChart, Reference
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from boems_core.base.errors import InputError
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions

DAYS = [datetime(2021, 3, day) for day in range(1, 13)]
VALUES = [float(day * day % 17) for day in range(12)]


def book_of(header, *columns):
    book = openpyxl.Workbook()
    for row in [header, *zip(*columns, strict=True)]:
        book.active.append(row)
    return book


@pytest.fixture
def loaded(tmp_path):
    def load(book, **options):
        book.save(tmp_path / "book.xlsx")
        return load_dataset(tmp_path / "book.xlsx", ReadOptions(**options))

    return load


def test_a_hidden_sheet_or_a_chart_is_never_the_guess(loaded):
    book = book_of(["date", "sales"], DAYS, VALUES)
    data, old = book.active, book.create_sheet("Old", 0)
    for row in [["date", "draft"], *zip(DAYS, range(12), strict=True)]:
        old.append(row)
    old.sheet_state = "hidden"
    chart = LineChart()
    chart.add_data(Reference(data, 2, 1, 2, 13))
    book.create_chartsheet("Chart", 0).add_chart(chart)
    book.active = 2
    assert (loaded(book).target, loaded(book, sheet="Old").target) == ("sales", "draft")
    with pytest.raises(InputError, match="is a chart"):
        loaded(book, sheet="Chart")


@pytest.mark.parametrize("cells", [["1.120", *range(880, 891)], [f"1.{120 + day}" for day in range(12)]])
def test_text_whose_point_may_mark_thousands_is_asked_about(loaded, cells):
    book = book_of(["date", "sales"], DAYS, cells)
    with pytest.raises(InputError, match=r"'1\.120' on line 2 .* --decimal comma"):
        loaded(book)
    assert (settled := loaded(book, decimal="comma")).y[0] == 1120 and not settled.warnings


def test_stored_numbers_with_three_decimals_are_in_no_doubt(loaded):
    data = loaded(book_of(["date", "level"], DAYS, [(1121 + 10 * day) / 1000 for day in range(12)]))
    assert data.y[0] == 1.121 and not data.warnings


def test_formulas_that_were_never_calculated_are_named(loaded):
    formulas = [f"=C{row}*2" for row in range(2, 14)]
    book = book_of(["date", "sales", "cost"], DAYS, formulas, VALUES)
    for options in ({}, {"y": "sales"}):
        with pytest.raises(InputError, match=r"'sales' has formulas with no saved value \(12, from line 2"):
            loaded(book, **options)
    book.active.move_range("A1:C13", rows=2, cols=30)
    book.active["AE1"] = '=HYPERLINK("#A1", "Contents")'
    with pytest.raises(InputError, match=r"'sales' has formulas .* line 4"):
        loaded(book)
    assert (other := loaded(book, x="date", y="cost")).y.tolist() == VALUES and not other.warnings


@pytest.mark.parametrize("cells", [DAYS, [(day - datetime(1904, 1, 1)).days for day in DAYS]], ids=["dates", "counts"])
def test_an_old_macs_calendar_starts_in_1904(loaded, cells):
    book = book_of(["date", "sales"], cells, VALUES)
    book.epoch = CALENDAR_MAC_1904
    assert loaded(book).to_frame()["date"].tolist() == DAYS


@pytest.mark.parametrize("shown", ["[h]:mm:ss", "h:mm"])
def test_elapsed_time_runs_past_a_day(loaded, shown):
    book = book_of(["time", "density"], [timedelta(hours=6 * step) for step in range(12)], VALUES)
    for cell in book.active["A"][1:]:
        cell.number_format = shown
    assert loaded(book).x[:, 0].tolist() == [6 * step for step in range(12)]


def test_parquet_durations_bytes_and_headers_of_two_levels(tmp_path):
    path = tmp_path / "data.parquet"
    frame = pd.DataFrame({"elapsed": pd.to_timedelta(range(-5, 55, 5), "h"), "raw": [b"\xff\x00"] * 12, "od": VALUES})
    frame.to_parquet(path)
    assert load_dataset(path).x[:, 0].tolist() == list(range(-5, 55, 5))
    for tickers, target in (("AA", "Close"), ("AB", "Close B")):
        header = pd.MultiIndex.from_arrays([["Open", "Close"], list(tickers)])
        pd.DataFrame(list(enumerate(VALUES)), pd.Index(DAYS, name="Date"), header).to_parquet(path)
        assert load_dataset(path, ReadOptions(y=target)).y.tolist() == VALUES
