"""Regional holidays, weekends and names never seen, each on a small series with a known truth."""

import io

import numpy as np
import pandas as pd
import pytest
from holidays import country_holidays

from boems_core import InputError, fit_kernel, load_run, search_kernels
from boems_core.data.calendar import Calendar
from boems_core.explain.gpy_script import gpy_script
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset


def search(x, y, budget=2, **settings):
    return search_kernels(x, y, budget=budget, workers=1, **settings)


def office(days, region=None, weekend=(5, 6), category="public"):
    """1000 on a working day, and 300 on any other."""
    is_off = days.day_of_week.isin(weekend)
    if region:
        country, _, part = region.partition("-")
        off = country_holidays(country, part or None, categories={"public", category})
        is_off |= [day in off for day in days]
    return np.where(is_off, 300.0, 1000.0)


def noisy(truth, noise=15):
    return truth + np.random.default_rng(0).normal(0, noise, len(truth))


def calendar_of(days, y, region=None):
    return Calendar.of(load_dataset(Arrays(days, y)), region, guesses=True)


PAST, AHEAD = pd.date_range("2022-01-01", "2023-12-31"), pd.date_range("2024-01-01", "2024-12-31")


@pytest.mark.parametrize(
    ("region", "given", "weekend"),
    [("GB-ENG", "GB", (5, 6)), ("CH-ZH", "CH", (5, 6)), ("CA-ON", None, (5, 6)), ("IL", "IL", (4, 5))],
)
def test_every_day_off_of_the_next_year_is_forecast(region, given, weekend):
    run = search(PAST, noisy(office(PAST, region, weekend)), holidays=given)
    errors = pd.Series(run.predict(AHEAD)[0] - office(AHEAD, region, weekend), AHEAD)
    assert errors.abs().max() < 100, errors[errors.abs() > 100]
    assert not any("holidays" in warning for warning in run.warnings)
    assert any(f"holidays of {region[:2]}, so" in note for note in run.notes) == (given is None)


@pytest.mark.parametrize(
    ("region", "category"),
    [*((one, "public") for one in ("GB-SCT", "DE-BY", "DE-HH", "AU-VIC", "AU-WA", "US-TX", "CA-QC")), ("JP", "bank")],
)
def test_the_rows_choose_the_country_and_its_regional_holidays(region, category):
    calendar = calendar_of(PAST, noisy(office(PAST, region, category=category)))
    days = AHEAD[AHEAD.day_of_week < 5]
    numbers = days.to_numpy("datetime64[D]").astype(int)
    kept = np.isin(numbers, [day for day, *_ in calendar.holidays.around(numbers)])
    assert calendar.region == region[:2]
    assert list(days[(office(days, region, category=category) == 300) & ~kept]) == []
    assert np.sum(kept & (office(days, region, category=category) == 1000)) <= 1


def test_easter_monday_speaks_for_the_august_holiday_that_the_rows_have_not_seen():
    days = pd.date_range("2024-01-01", "2024-07-31")
    run = search(days, noisy(office(days, "GB-ENG")), holidays="GB")
    assert run.predict(["2024-08-05", "2024-08-26"])[0] == pytest.approx([1000, 300], abs=60)
    assert any("Easter Monday" in note for note in run.notes)


def test_a_plain_day_among_holidays_is_not_taken_for_one():
    local = Calendar.of(load_dataset("sample:riders"), guesses=True).holidays.local
    assert {"Day After Thanksgiving", "Christmas Eve"} <= {one.name for one in local}
    assert "US-PR" not in {one.region for one in local}  # whose holiday is the Monday before Martin Luther King Day


def test_weekly_rows_get_the_holidays_that_most_regions_keep():
    days = pd.date_range("2020-01-06", "2024-12-29")
    weeks = pd.Series(noisy(office(days, "GB-ENG")), days).resample("W-MON", label="left", closed="left").sum()
    run = search(weeks.index[:-52], weeks[:-52].to_numpy(), holidays="GB")
    assert run.predict(["2024-08-19", "2024-08-26"])[0] == pytest.approx([5600, 4900], abs=120)


def test_holidays_or_events_of_which_the_rows_have_none_get_a_warning():
    days = pd.date_range("2023-07-10", "2023-08-31")
    y, unseen = noisy(office(days)), [("2023-09-05", "sale")]
    for given, warned in ((unseen, ["holidays", "events"]), ([*unseen, ("2023-08-01", "sale")], ["holidays"])):
        warnings = search(days, y, budget=1, holidays="US", events=given).warnings
        assert [one.split()[3] for one in warnings if "nothing shows what they do" in one] == warned


def test_a_shop_that_shuts_on_holidays_is_forecast_as_0_on_them():
    y = np.where(office(PAST, "GB-ENG", ()) == 300, 0, noisy(office(PAST)))
    run = search(PAST, y)
    assert run.predict(["2024-04-01", "2024-04-02", "2024-08-26"])[0] == pytest.approx([0, 1000, 0], abs=20)
    assert any("holidays of GB, so" in note for note in run.notes)


def test_no_country_is_taken_from_noise_from_christmas_alone_or_against_the_users_word():
    wild = office(PAST) + 15 * np.random.default_rng(0).standard_t(2, len(PAST))
    assert calendar_of(PAST, wild).holidays is None
    is_year_end = PAST.strftime("%m-%d").isin(["12-24", "12-25", "12-26", "12-31", "01-01"])
    assert calendar_of(PAST, noisy(np.where(is_year_end, 300, office(PAST)))).holidays is None
    y = noisy(office(PAST, "US"))
    run = search(PAST, y, budget=1, holidays="None")
    assert "HOL" not in run.best.kernel and not any("holidays" in line for line in (*run.notes, *run.warnings))
    assert "HOL" not in fit_kernel(PAST[:300], y[:300], kernel="C", transform="none").kernel


def test_in_egypt_a_sunday_holiday_counts_and_a_friday_one_changes_nothing():
    run = search(PAST, noisy(office(PAST, "EG", (4, 5))), holidays="EG")
    # Armed Forces Day on a Sunday, an ordinary Sunday, and Sinai Liberation Day on a Friday.
    assert run.predict(["2024-10-06", "2024-10-13", "2025-04-25"])[0] == pytest.approx([300, 1000, 300], abs=60)


@pytest.mark.parametrize(
    ("quiet", "region", "weekend", "of_offices"),
    [
        ((4, 5), None, (4, 5), (4, 5)),
        ((4, 5), "US", (4, 5), (4, 5)),
        ((), "EG", (4, 5), (4, 5)),
        ((6,), "DE", (6,), (5, 6)),
        ((0, 1, 2, 3, 6), "US", (5, 6), (5, 6)),  # a bar
    ],
)
def test_the_weekend_is_the_one_that_the_rows_show_or_else_the_countrys(quiet, region, weekend, of_offices):
    calendar = calendar_of(PAST, noisy(office(PAST, weekend=quiet)), region)
    assert (calendar.weekend, calendar.office_weekend) == (weekend, of_offices)


def test_a_months_last_working_day_follows_the_weekend():
    ends = pd.date_range(
        "2022-01-01", "2024-06-30", freq=pd.offsets.CustomBusinessMonthEnd(weekmask="Sun Mon Tue Wed Thu")
    )
    days = pd.date_range("2023-01-01", "2023-12-31", freq=pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"))
    run = search(days, noisy(1000 + 500.0 * days.isin(ends)), outliers="keep")
    assert run.predict(["2024-03-28", "2024-03-31", "2024-05-30"])[0] == pytest.approx([1000, 1500, 1500], abs=60)
    middles = ends.to_numpy("datetime64[M]") + np.timedelta64(14, "D")
    middles = pd.DatetimeIndex(np.busday_offset(middles, 0, "preceding", "Sun Mon Tue Wed Thu"))
    for times, count in ((ends, 6), (ends.union(middles), 12)):
        data = load_dataset(Arrays(times[:-count], np.arange(len(times) - count)))
        assert list(data.inputs[0].decode(data.future_times(count))) == list(times[-count:])


@pytest.mark.parametrize(("region", "year"), [("ES", 2007), ("IN", 2000)])
def test_rows_in_years_whose_holidays_are_unknown_are_refused(region, year):
    days = pd.date_range(f"{year}-11-01", periods=120)
    with pytest.raises(InputError, match=f"holidays of {region} aren't all known for {year}"):
        search(days, noisy(office(days)), holidays=region)


def test_a_forecast_stops_where_the_known_holidays_do():
    days = pd.date_range("2035-08-01", "2035-11-30")
    run = search(days, noisy(office(days, "IN")), budget=1, holidays="IN")
    assert len(run.forecast(31)) == 31
    with pytest.raises(InputError, match="aren't all known for 2036"):
        run.forecast(32)


def promotions():
    """Ten of three days each, which lift 500 by 200 on average and by 20 more or less. An eleventh is to come."""
    days = pd.date_range("2023-01-02", periods=310)
    names, y = np.full(310, "", dtype=object), noisy(np.full(310, 500.0), 5)
    for number, lift in enumerate([*(200 + 20 * np.array([-1, 1] * 5)), 0]):
        names[(rows := slice(12 + 29 * number, 15 + 29 * number))] = f"promo {number + 1}"
        y[rows] += lift
    return pd.DataFrame({"day": days, "promo": names, "sales": y.round(1)})


def check_the_eleventh(ahead):
    """It begins on the third day."""
    assert ahead["mean"][:5].tolist() == pytest.approx([500, 500, 700, 700, 700], abs=12)
    reach = (ahead["upper"] - ahead["lower"]) / 2
    assert reach[0] < 20 and 35 < reach[2] < 90


def test_a_new_event_gets_what_the_others_share(boems, tmp_path):
    frame = promotions()
    events = frame[frame.promo != ""].rename(columns={"day": "date", "promo": "name"})[["date", "name"]]
    check_the_eleventh(search(frame.day[:300], frame.sales[:300], budget=10, events=events).forecast(5))
    frame[["day", "sales"]][:300].to_csv(tmp_path / "sales.csv", index=False)
    events.to_csv(tmp_path / "events.csv", index=False)
    options = ("--events", tmp_path / "events.csv", "--horizon", 5, "--budget", 2, "--workers", 1)
    check_the_eleventh(pd.read_csv(io.StringIO(boems("forecast", tmp_path / "sales.csv", *options).stdout)))


def test_one_past_event_does_not_speak_for_another():
    days, y = pd.date_range("2023-01-02", periods=200), noisy(np.full(200, 500.0), 5)
    y[50:53] -= 200
    events = [("2023-02-21", "2023-02-23", "storm"), ("2023-07-21", "2023-07-21", "sale")]
    sale = search(days, y, events=events, outliers="keep").forecast(1).iloc[0]
    assert sale["lower"] < 400 and sale["upper"] > 600


def test_a_new_name_in_a_column_gets_what_the_others_share(boems, tmp_path):
    frame = promotions()
    frame[:300].to_csv(tmp_path / "sales.csv", index=False)
    frame[["day", "promo"]][300:].to_csv(tmp_path / "plan.csv", index=False)
    frame.assign(sales=frame.sales[:300]).to_csv(tmp_path / "both.csv", index=False)
    options = ("--x", "day", "--x", "promo", "--workers", 1, "--budget")
    planned = boems("forecast", tmp_path / "sales.csv", "--at", tmp_path / "plan.csv", *options, 10)
    check_the_eleventh(ahead := pd.read_csv(io.StringIO(planned.stdout)))
    assert ahead["promo"][2] == "promo 11" and "New in 'promo': 'promo 11'" in planned.stderr
    check_the_eleventh(
        pd.read_csv(io.StringIO(boems("forecast", tmp_path / "both.csv", "--horizon", 5, *options, 2).stdout))
    )

    inputs = frame[["day", "promo"]].replace("", None)
    search(inputs[:300], frame.sales[:300]).save(tmp_path / "run.jsonl")
    run = load_run(tmp_path / "run.jsonl")
    assert run.predict(inputs[301:303])[0] == pytest.approx([500, 700], abs=12)
    exec(gpy_script(run.best), script := {"__name__": "script"})
    day = (frame.day[301] - pd.Timestamp(0)).days
    assert np.allclose(script["predict"]([[day, 0], [day + 1, 11]]), run.best.predict(inputs[301:303]), rtol=1e-5)


@pytest.mark.parametrize(("closures", "expected"), [(2, 500), (6, 0)])
def test_a_new_name_is_a_closure_only_if_many_others_were(closures, expected):
    days, y, shut = pd.date_range("2023-01-02", periods=210), noisy(np.full(200, 500.0)), np.arange(closures) * 31 + 9
    y[shut] = 0
    run = search(days[:200], y, events=[(days[row], f"event {row}") for row in (*shut, 205)])
    assert run.predict(days[205:206])[0] == pytest.approx([expected], abs=40)


def on(days, first, last):
    dates = days.strftime("%m-%d")
    return (first <= dates) & (dates <= last) if first <= last else (first <= dates) | (dates <= last)


@pytest.mark.parametrize("outliers", ["keep", None])
def test_a_peak_on_the_same_dates_each_year_is_forecast_and_named(outliers):
    days = pd.date_range("2021-01-01", "2023-12-31")
    run = search(days, noisy(100 + 200.0 * on(days, "12-10", "12-23"), 5), budget=6, outliers=outliers)
    assert run.predict(AHEAD)[0] == pytest.approx(100 + 200 * on(AHEAD, "12-10", "12-23"), abs=8)
    assert "10 Dec to 23 Dec raises it by" in run.description[0] and "seen 3 times" in run.description[0]
    assert "shock" not in set(run.set_aside["reason"])


def test_a_rise_towards_christmas_keeps_its_shape():
    days = pd.date_range("2021-01-01", "2024-12-31")
    truth = 100 + 200 * on(days, "12-04", "12-23") * (days.day.to_numpy() - 3) / 20
    run = search(days[:-366], noisy(truth, 5)[:-366], budget=6)
    assert run.predict(days[-40:])[0] == pytest.approx(truth[-40:], abs=15)


@pytest.mark.parametrize("step", ["D", "6h", "B"])
def test_several_runs_of_dates_are_told_from_the_seasons_the_week_and_the_months_end(step):
    days = pd.date_range("2020-02-01", "2023-05-31", freq=step)
    y = office(days) + 100 * np.sin(days.day_of_year / 58.1) + 200 * days.is_month_end
    y += 300 * on(days, "12-28", "01-05") - 150 * on(days, "07-15", "08-24") + 250 * on(days, "02-14", "02-14")
    found = calendar_of(days, noisy(np.array(y), 8), "none").yearly
    assert sorted(map(str, found)) == ["14 Feb", "15 Jul to 24 Aug", "28 Dec to 5 Jan"]


def test_no_dates_are_found_in_noise_in_smooth_seasons_or_in_what_came_once():
    rng, count = np.random.default_rng(0), len(PAST)
    series = [
        rng.standard_t(2, count),
        rng.normal(size=count).cumsum(),
        rng.poisson(0.05, count),
        rng.exponential(size=count) * (rng.random(count) < 0.2),
        noisy(100 * np.sin(np.arange(count) / 58.1), 0.1),
        noisy(100 + 200.0 * (on(PAST, "12-10", "12-23") & (PAST.year == 2022)), 5),
    ]
    assert [calendar_of(PAST, y, "none").yearly for y in series] == [()] * len(series)
