"""An update holds what one search of all its rows would, and asks about rows that can't be told from slips."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from examples import read, upload

from boems_core.data.matching import joined_events
from boems_core.reading.additions import read_additions
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.runs.storage.codec import from_stored, to_stored

DAYS = pd.date_range("2024-01-01", "2024-03-31")
STEADY = [f"{day:%F},{100 + day.day % 7}" for day in DAYS]


def more(data, *lines, **options):
    return read_additions(upload(*lines), from_stored(type(data), to_stored(data)), ReadOptions(**options))


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.to_frame(), other.to_frame())
    assert one.partial_times == other.partial_times
    assert (one.errors is None and other.errors is None) or one.errors == pytest.approx(other.errors)


@pytest.mark.parametrize("seed", range(40))
def test_an_update_holds_the_rows_and_events_of_one_search_however_they_are_cut(seed):
    rng = np.random.default_rng(seed)
    step, periods = [("h", [None, "hour", "day"]), ("D", [None, "week", "month"]), ("9h", ["day", "week"])][seed % 3]
    every, zone = rng.choice(periods), rng.choice([None, "UTC", "Europe/London", "America/Chicago", "Australia/Sydney"])
    start = pd.Timestamp(rng.choice(["2023-03-08", "2023-03-20", "2023-09-25", "2023-10-25"]), tz=zone)
    times = pd.date_range(start, periods=400, freq=step)
    times = times[np.sort(rng.integers(0, 400, 900))] if (is_log := every and rng.random() < 0.5) else times
    options = {"every": every, "aggregate": rng.choice(["mean", "sum", "count"])} if every else {}
    values = np.where(rng.random(len(times)) < 0.02, "", rng.normal(100, 5, len(times)).round(4).astype(str))
    has_errors = options.get("aggregate") != "count" and rng.random() < 0.3
    header = "time,y" + ",y_err" * has_errors
    lines = [
        f"{time.isoformat()},{y}" + f",{1 + time.day % 3}" * has_errors for time, y in zip(times, values, strict=True)
    ]
    if options.get("aggregate") == "count":
        lines = [line for line in lines if is_log or rng.random() < 0.8]
        options["overlap"] = "add"  # nothing else tells a counted row from its twin
    events = [(f"{time:%F}", f"{time:%F}", f"sale {rng.integers(2)}") for time in times[::90]]

    cuts = [*np.sort(rng.choice(range(len(lines) * 3 // 4, len(lines) - 5, 5), 2, replace=False)), len(lines)]
    data, known = read(header, *lines[: cuts[0]], **options), tuple(e for e in events if e[0] <= lines[cuts[0]])
    for cut, end in pairwise(cuts):
        again = 0 if "overlap" in options else rng.choice([0, 30, cut])
        known = joined_events(known, [e for e in events if lines[cut - again][:10] <= e[0] <= lines[end - 1]], [data])
        data = more(data, header, *lines[cut - again : end], overlap=options.get("overlap"))
    assert_same(data, read(header, *lines, **options))
    assert known == tuple(events)


def receipts(days):
    return [f"{day:%F},tea" for day in days for _ in range(3 + day.day % 3)]


def test_a_month_that_is_counted_in_two_files_is_their_sum():
    days = pd.date_range("2023-06-01", "2024-03-31")
    data = read("day,item", *receipts(days[:-11]), every="month", aggregate="count")
    assert data.y[-1] == 81 and data.partial_rows[-1]
    for first in (-11, -14, 0):
        longer = more(data, "day,item", *receipts(days[first:]))
        assert longer.y[-1] == 124 and not longer.partial_times and not longer.warnings
    with pytest.raises(AmbiguousError, match="--overlap add"):
        more(data, "day,item", *receipts(days[-12:]))
    assert [more(data, "day,item", *receipts(days[-12:]), overlap=how).y[-1] for how in ("add", "replace")] == [
        129,
        124,
    ]


def opening_hours(first, last, zone="Europe/Berlin"):
    hours = pd.date_range(first, last, freq="h", tz="Europe/Berlin")
    return [f"{hour.tz_convert(zone).isoformat()},{10 + 90 * (hour.hour == 8)}" for hour in hours]


@pytest.mark.parametrize(("first", "cut", "last"), [("03-10", "03-25", "04-05"), ("10-10", "10-25", "11-05")])
def test_people_keep_local_time(first, cut, last):
    data = read("time,y", *opening_hours(f"2024-{first}", f"2024-{cut}"))
    longer = more(data, "time,y", *opening_hours(f"2024-{cut}", f"2024-{last}"))
    frame = longer.to_frame()
    assert set(frame["time"].dt.hour[frame["y"] == 100]) == {8} and (longer.x[: len(data)] == data.x).all()
    assert_same(longer, read("time,y", *opening_hours(f"2024-{first}", f"2024-{last}")))
    assert_same(longer, read("time,y", *opening_hours(f"2024-{first}", f"2024-{last}", "UTC"), zone="europe/berlin"))
    assert str(longer.inputs[0].decode(longer.future_times(8))[-1]).startswith(f"2024-{last}T08:00")
    by_hour = read("time,y", *opening_hours(f"2024-{first}", f"2024-{last}"), every="hour", aggregate="sum")
    assert set(by_hour.y) == {10, 100}


def test_new_rows_in_utc_are_put_on_the_runs_clock_or_ask_for_it():
    data = read("time,y", *opening_hours("2024-03-20", "2024-04-05"))
    longer = more(data, "time,y", *opening_hours("2024-04-05", "2024-04-09", "UTC"))
    assert_same(longer, read("time,y", *opening_hours("2024-03-20", "2024-04-09")))
    winter = read("time,y", *opening_hours("2024-03-20", "2024-03-25"))
    with pytest.raises(ValueError, match="--zone"):
        more(winter, "time,y", *opening_hours("2024-03-25", "2024-04-09", "UTC"))
    assert_same(longer, more(winter, "time,y", *opening_hours("2024-03-25", "2024-04-09", "UTC"), zone="Europe/Berlin"))


@pytest.mark.parametrize("year", [2204, 2025, 2004])
@pytest.mark.parametrize("options", [{}, {"every": "week", "aggregate": "sum"}])
def test_a_mistyped_year_is_asked_about_and_the_corrected_file_removes_it(year, options):
    slip, data = f"{year}-03-29,101", read("day,y", *STEADY[:-5], **options)
    with pytest.raises(AmbiguousError, match=f"{year}-03-29.*--far-rows keep"):
        more(data, "day,y", *STEADY[-5:-3], slip)
    with pytest.raises(AmbiguousError, match=f"{year}-03-29"):
        read("day,y", *STEADY[:-3], slip, **options)
    right = read("day,y", *STEADY[:-3], **options)
    assert_same(more(data, "day,y", *STEADY[-5:-3], slip, far_rows="drop"), right)
    assert_same(read("day,y", *STEADY[:-3], slip, far_rows="drop", **options), right)
    kept = more(data, "day,y", slip, far_rows="keep")
    assert_same(more(kept, "day,y", *STEADY), read("day,y", *STEADY, **options))


def test_a_pause_a_boom_an_outlier_and_a_fall_to_nothing_are_no_slips():
    data = read("day,y", *STEADY)
    for lines in (
        ["2024-05-20,103"],
        ["2024-04-01,400"],
        [f"2024-04-{d:02},{1e5 if d == 4 else 99}" for d in range(1, 9)],
    ):
        assert len(more(data, "day,y", *lines)) == len(DAYS) + len(lines)
    falling = read("year,y", *(f"{2000 + i},{1901 - 100 * i + i % 2}" for i in range(19)))
    assert more(falling, "year,y", "2019,0.5").y[-1] == 0.5


@pytest.mark.parametrize("factor", [1000, 0.001, 10])
@pytest.mark.parametrize("rows", [slice(80, 81), slice(80, None), slice(None)], ids=["one", "new", "all"])
def test_another_unit_is_asked_about(factor, rows):
    data, lines = read("day,y", *STEADY[:80]), [f"{day:%F},{factor * 101:.4f}" for day in DAYS[rows]]
    with pytest.raises(AmbiguousError, match="another unit"):
        more(data, "day,y", *lines)
    assert more(data, "day,y", *lines, far_rows="keep").y[-1] == pytest.approx(101 * factor)


@pytest.mark.parametrize(("written", "later"), [("%d/%m/%Y", "02/04/2024"), ("%m/%d/%Y", "04/02/2024")])
def test_the_order_of_dates_and_the_decimal_mark_are_remembered(written, later):
    data = read("day;y", *(f"{day:{written}};{1200 + day.day},5" for day in DAYS))
    for lines in (["day;y", f"{later};1.234"], ["day\ty", f"{later}\t1.234"]):
        assert more(data, *lines).to_frame().iloc[-1].tolist() == [pd.Timestamp("2024-04-02"), 1234]
    for day in ("25/04/2024", "04/25/2024"):  # a file that shows its own is read by those
        assert more(data, "day;y", f"{day};1234.5").to_frame().iloc[-1].tolist() == [pd.Timestamp("2024-04-25"), 1234.5]


def test_a_changed_event_replaces_its_namesake_and_a_whole_list_calls_one_off():
    data, past = read("day,y", *STEADY), ("2024-02-01", "2024-02-02", "sale")
    planned, longer = ("2024-04-10", "2024-04-10", "sale"), ("2024-02-01", "2024-02-04", "sale")
    assert joined_events((past, planned), [longer], [data]) == (planned, longer)
    assert joined_events((past, planned), [past], [data]) == (past,)


def test_a_far_row_that_a_run_has_is_in_doubt_again_unless_the_new_rows_follow_it():
    kept = read("day,y", *STEADY[:-3], "2204-03-29,101", far_rows="keep")
    with pytest.raises(AmbiguousError, match="2204-03-29"):
        more(kept, "day,y", *STEADY[-3:])
    assert_same(more(kept, "day,y", *STEADY[-3:], far_rows="drop"), read("day,y", *STEADY))
    assert len(more(kept, "day,y", "2204-03-30,102")) == len(kept) + 1


@pytest.mark.parametrize("last", [-11, -1])
def test_a_run_without_its_source_rows_asks_how_to_complete_a_month(last):
    days = pd.date_range("2023-06-01", "2024-03-31")
    data = replace(read("day,item", *receipts(days[:last]), every="month", aggregate="count"), source=None)
    with pytest.raises(AmbiguousError, match=r"Mar 2024.*--overlap add"):
        more(data, "day,item", *receipts(days[last:]))
    for longer in (
        more(data, "day,item", *receipts(days[last:]), overlap="add"),
        more(data, "day,item", *receipts(days[-31:])),
        more(data, "day,item", *receipts(days)),
    ):
        assert longer.y[-1] == 124 and not longer.partial_times


def test_days_without_a_sale_stay_0_through_an_update():
    days, sold = pd.date_range("2023-01-01", periods=400), np.random.default_rng(0).poisson(0.5, 400)
    lines = [f"{day:%F},{n}" for day, n in zip(days, sold, strict=True) if n]
    longer = more(read("day,y", *lines[:-5]), "day,y", *lines[-5:])
    assert_same(longer, read("day,y", *lines))
    assert longer.y.tolist() == np.trim_zeros(sold).tolist()


@pytest.mark.parametrize(
    "times",
    [
        [f"{week:%G%V}" for week in pd.date_range("2020-06-01", "2021-02-01", freq="7D")],
        [f"{year}.{month:02}" for year in (2019, 2020) for month in range(1, 13)],
        [f"{year}.{quarter}" for year in range(2015, 2021) for quarter in range(1, 5)],
        [f"{hour % 24:02}:30:00" for hour in range(12, 30)],
        [f"{hour % 24:02}:30:00" for hour in range(12, 26)],
        [f"{1990 + i // 2 / 7:.3f}" for i in range(21)],
        [f"{day:%F}" for day in DAYS[::-1]],
    ],
    ids=["weeks", "months", "quarters", "past midnight", "at midnight", "repeats", "backwards"],
)
def test_two_rows_are_read_as_they_would_be_in_the_whole_file(times):
    lines = [f"{time},{1.1**i:.3f}" for i, time in enumerate(times)]
    assert_same(more(read("ds,y", *lines[:-2]), "ds,y", *lines[-2:]), read("ds,y", *lines))


def test_an_early_time_of_day_is_a_revision_unless_it_follows_the_last():
    data = read("time,y", *(f"{hour:02}:30:00,{hour}" for hour in range(8, 23)))
    assert more(data, "time,y", "08:30:00,7").y.tolist() == [7, *data.y[1:]]


def test_a_code_among_few_new_rows_is_known_by_the_old_ones():
    data = read("day,y", *STEADY[:-2])
    assert more(data, "day,y", "2024-03-30,-9999", "2024-03-31,101").y[-2:].tolist() == [data.y[-1], 101]
    with pytest.raises(AmbiguousError, match="--missing=999"):
        more(data, "day,y", "2024-03-30,999", "2024-03-31,101")
    answered = more(data, "day,y", "2024-03-30,999", "2024-03-31,101", missing=("999",))
    assert len(more(answered, "day,y", "2024-04-01,999", "2024-04-02,101")) == len(data) + 2


def test_a_zone_that_comes_with_an_update_holds_for_all_rows_from_then_on():
    lines = opening_hours("2024-03-20", "2024-04-09", "UTC")
    data = more(read("time,y", *lines[:300]), "time,y", *lines[300:400], zone="Europe/Berlin")
    assert_same(more(data, "time,y", *lines[400:]), read("time,y", *lines, zone="Europe/Berlin"))
