"""Dates in, and the same calendar out."""

from datetime import date, timedelta

import pandas as pd
import pytest
from examples import read
from hypothesis import given, settings
from hypothesis import strategies as st

from boems_core.base.errors import InputError
from boems_core.reading.options import AmbiguousError

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y", "%Y%m%d"]


def timed(cells, **options):
    return read("date\tvalue", *(f"{cell}\t{i * i}" for i, cell in enumerate(cells)), **options)


def times_of(data):
    return data.to_frame().iloc[:, 0].tolist()


@settings(max_examples=50)
@given(st.dates(date(1500, 1, 1), date(2150, 1, 1)), st.sampled_from([1, 3, 7, 10]), st.sampled_from(SPELLINGS))
def test_dates_come_back_however_they_are_written(first, step, spelling):
    days = [first + timedelta(step * i) for i in range(20)]
    assert [time.date() for time in times_of(timed(day.strftime(spelling) for day in days))] == days


def test_an_order_that_the_column_cannot_settle_is_asked_about():
    cells = [f"{a}/{b}/2020" for a, b in [(1, 2), (3, 4), (2, 9), (5, 7), (11, 3), (6, 8), (4, 12), (10, 1), (7, 5)]]
    with pytest.raises(AmbiguousError, match="--dayfirst"):
        timed(cells)
    assert times_of(timed(cells, dayfirst=True))[0] == pd.Timestamp("2020-01-10")
    assert times_of(timed(cells, dayfirst=False))[0] == pd.Timestamp("2020-01-02")


def test_a_column_that_mixes_both_orders_is_refused():
    with pytest.raises(InputError, match=r"25/01/2020"):
        timed(["25/01/2020", "01/26/2020", *(f"{day}/02/2020" for day in range(1, 9))])


def test_hours_keep_the_local_clock_across_a_change_of_daylight_saving():
    hours = pd.date_range("2021-10-30 20:00", periods=12, freq="h", tz="Europe/Berlin")
    data = timed(hour.isoformat() for hour in hours)
    assert times_of(data) == hours.tz_localize(None).tolist()


@pytest.mark.parametrize("step", ["MS", "ME", "QS", "QE", "YS", "YE", "B", "BME", "W-FRI", "D", "h", "15min"])
def test_a_forecast_continues_the_calendar(step):
    times = pd.date_range("2019-01-01", periods=60, freq=step)
    data = timed(time.isoformat() for time in times[:40])
    assert data.inputs_frame(data.future_times(20)[:, None]).iloc[:, 0].tolist() == times[40:].tolist()


@pytest.mark.parametrize(("cell", "second"), [("{y} Q{q}", "1970-04-01"), ("{y}/{q:02}", "1970-02-01")])
def test_quarters_and_months(cell, second):
    cells = [cell.format(y=year, q=part) for year in (1970, 1971, 1972) for part in (1, 2, 3, 4)]
    assert times_of(timed(cells))[1] == pd.Timestamp(second)


def test_decimal_years_before_1677_stay_numbers_in_years():
    data = timed(1610.5 + year for year in range(10))
    assert (data.x[0, 0], data.inputs[0].unit, data.future_times(1)[0]) == (1610.5, "years", 1620.5)


def test_repeated_and_irregular_times_are_kept_in_order():
    data = timed(f"2020-01-{day}" for day in (20, 13, 13, 14, 17, 18, 25, 26, 30))
    assert [time.day for time in times_of(data)] == [13, 13, 14, 17, 18, 20, 25, 26, 30]
    assert data.y[5] == 0
    assert "repeats" in " ".join(data.notes)


@pytest.mark.parametrize("step", ["SMS", "SME", "WOM-3FRI", "LWOM-THU", "2W-FRI", "4W-MON"])
def test_a_forecast_keeps_to_days_of_the_month(step):
    test_a_forecast_continues_the_calendar(step)


def test_paydays_give_way_to_weekends():
    days = pd.DatetimeIndex([pd.offsets.BDay().rollback(day) for day in pd.date_range("2019", periods=60, freq="SME")])
    data = timed(days[:40].strftime("%F"))
    assert data.inputs_frame(data.future_times(20)[:, None]).iloc[:, 0].tolist() == days[40:].tolist()


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "Europe/London", "America/Chicago", "Asia/Tokyo", "Australia/Sydney"]
)
def test_local_working_days_that_were_exported_in_utc(zone):
    days = pd.bdate_range("2021-02-01", periods=70)
    data = timed(days[:60].tz_localize(zone).tz_convert("UTC"))
    assert times_of(data) == days[:60].tolist()
    assert data.inputs_frame(data.future_times(10)[:, None]).iloc[:, 0].tolist() == days[60:].tolist()


def test_a_closing_time_in_utc_is_no_midnight_and_still_skips_weekends():
    closes = (pd.bdate_range("2021-02-01", periods=70) + pd.Timedelta(hours=16)).tz_localize("America/New_York")
    closes = closes.tz_convert("UTC")
    data = timed(closes[:60])
    ahead = data.inputs_frame(data.future_times(10)[:, None]).iloc[:, 0].tolist()
    assert [*times_of(data), *ahead] == closes.tz_localize(None).tolist()


@pytest.mark.parametrize(
    "spell",
    [
        lambda hours: f"{hours}:30:00",
        lambda hours: f"{hours:02}:30",
        lambda hours: str(timedelta(hours=hours, minutes=30)),
        lambda hours: str(pd.Timedelta(hours=hours, minutes=30)),
        lambda hours: pd.Timedelta(hours=hours, minutes=30).isoformat(),
        lambda hours: f"{hours}h 30min",
        lambda hours: f"{hours % 24}:30",
    ],
    ids=["hours", "no seconds", "Python", "pandas", "ISO", "units", "past midnight"],
)
def test_elapsed_time_runs_on_past_a_day(spell):
    data = timed(map(spell, range(20, 120, 2)))
    assert (data.x[:, 0].tolist(), data.y[-1]) == ([hours + 0.5 for hours in range(20, 120, 2)], 49**2)


def test_a_clock_that_starts_again_for_another_shop_has_not_passed_midnight():
    data = read("time,shop,y", *(f"{hour}:00,{shop},{hour}" for shop in "ab" for hour in range(24)))
    assert data.x.max() == 23 and len(data) == 48


def test_fiscal_years():
    assert [time.year for time in times_of(timed(f"FY{year % 100:02}" for year in range(1996, 2012)))][3:5] == [
        1999,
        2000,
    ]


@pytest.mark.parametrize(
    ("step", "spelling"), [("MS", "%Y.%m"), ("MS", "X%Y.%m"), ("MS", "%m.%Y"), ("MS", "%Y%m"), ("W-MON", "%G%V")]
)
def test_periods_that_look_like_numbers_run_across_the_columns(step, spelling):
    times = pd.date_range("2019-09-01", periods=20, freq=step)
    assert times_of(read(",".join(["item", *times.strftime(spelling)]), ",".join(map(str, ["a", *range(20)])))) == list(
        times
    )
