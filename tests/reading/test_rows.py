"""Error bars, several series, periods, ranges and numbers at the edge."""

import numpy as np
import pandas as pd
import pytest
from examples import read, upload

from boems_core.base.errors import InputError
from boems_core.base.wording import without_flags
from boems_core.data.ranges import rows_within
from boems_core.reading.files.source import Arrays
from boems_core.reading.grouping import open_groups
from boems_core.reading.loading import load_dataset, read_source
from boems_core.reading.options import ReadOptions

DAYS = pd.date_range("2021-03-01", periods=28)
MEASURED = [f"{59000 + i * 1.7},{i * i % 11 - 3.5},{1 + i % 3}" for i in range(12)]


def daily(cells, **options):
    return read("date,value", *(f"{day:%F},{cell}" for day, cell in zip(DAYS, cells, strict=False)), **options)


@pytest.mark.parametrize(
    "header",
    ["mjd,flux,flux_err", "HJD,mag,magerr", "t,Vmag,e_Vmag", "x,y,dy", "time,rv,sigma", "dose,Mass (g),Mass SD (g)"],
)
def test_error_bars_are_recognised_and_never_the_target(header):
    time, target, errors = header.split(",")
    data = read(header, *MEASURED[::-1])
    assert ([column.name for column in data.inputs], data.target) == ([time], target)
    assert data.errors.tolist() == [1, 2, 3] * 4 and f"'{errors}' was taken as the error bars" in " ".join(data.notes)
    assert data.take([2, 0]).errors.tolist() == [3, 1]


def test_error_bars_can_be_named_or_declined_and_an_error_can_be_a_target():
    named, declined = read("x,y,noise", *MEASURED, error="noise"), read("x,y,y_err", *MEASURED, error="none")
    assert (named.errors[1], declined.errors, declined.target) == (2, None, "y")
    assert named.fingerprint != declined.fingerprint
    assert read("rate,depth,error", *MEASURED).target == "error"
    with pytest.raises(InputError, match="cannot be negative"):
        read("x,y,z", *MEASURED, error="y")


def test_error_bars_follow_periods_groups_and_arrays():
    lines = ["date,site,y,y_err", *(f"{day:%F},{s},{day.day * e},{e}" for day in DAYS for s, e in (("a", 3), ("b", 4)))]
    assert [read(*lines, every="day", aggregate=how).errors[0] for how in ("sum", "mean")] == [5, 2.5]
    assert [set(data.errors) for _, data in open_groups(upload(*lines), ReadOptions(), ["site"]).datasets()] == [
        {3},
        {4},
    ]
    data = load_dataset(Arrays(range(9, 0, -1), np.arange(9) ** 2, error=[None, *range(1, 9)]))
    assert data.errors.tolist() == [8, 7, 6, 5, 4, 3, 2, 1, 4.5]
    assert set(load_dataset(Arrays(range(9), range(9), error=0.5)).errors) == {0.5}
    with pytest.raises(InputError, match="one error for each row"):
        load_dataset(Arrays(range(9), range(9), error=[1, 2]))


def shops(labels, days=DAYS):
    return [f"{day:%F},{label},{day.day % 2},{day.day * (at + 1)}" for at, label in enumerate(labels) for day in days]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (shops(["a,x", "b,x"]), {}),
        (shops(["1,x", "2,x"]), {}),
        (shops(["a,x", "b,x"]), {"x": ("date", "promo")}),
        (shops(["a,x", "a,y", "b,x", "b,y"]), {}),
        (shops(["a,x", "a,y", "b,x", "b,y"]), {"x": ("date", "item")}),
        (shops(["a,x"]) + shops(["a,x", "b,x"], DAYS[-8:])[8:], {}),
    ],
    ids=["words", "numbers", "further input", "two labels", "one label in use", "opened late"],
)
def test_several_series_are_never_mixed_unasked(rows, options):
    reading = read_source(upload("date,shop,item,promo,sales", *rows), ReadOptions(**options))
    assert reading.series_labels[0] == "shop"
    assert all(cure in str(reading.question) for cure in ("'shop'", "--where", "--by", "--every"))


@pytest.mark.parametrize(
    "options", [{"where": ("shop=a",)}, {"x": ("date", "shop")}, {"every": "day", "aggregate": "mean"}]
)
def test_series_that_are_told_apart_or_combined_need_no_answer(options):
    assert not read("date,shop,promo,sales", *shops("ab"), **options).warnings


def test_a_page_names_its_controls_in_place_of_flags():
    message = "Give --dayfirst or --monthfirst, --decimal point or --decimal comma, --missing=-9, --by or --at: '--x'."
    assert without_flags(message, ReadOptions, by="Each group") == (
        "Give “Order of dates”, “Decimal mark” point or comma, “Missing codes” -9, “Each group” or “At”: '--x'."
    )


@pytest.mark.parametrize("columns", ["", ",item", ",amount"])
def test_a_log_of_events_is_counted_and_an_empty_day_is_0(columns):
    rest = {"": "", ",item": ",tea", ",amount": ",2.5"}[columns]
    log = [f"{day:%F} {9 + sale}:30{rest}" for day in DAYS for sale in range(day.day % 5)]
    data = read("sold_at" + columns, *log, every="day", aggregate="count")
    assert (data.target, data.y.tolist()) == ("count", [day.day % 5 for day in DAYS])


@pytest.mark.parametrize(
    ("step", "first", "last", "every", "partial"),
    [
        ("D", "2020-01-01", "2021-05-30", "month", ["2021-05-01"]),
        ("D", "2020-01-01", "2021-05-31", "month", []),
        ("D", "2021-01-05", "2021-05-29", "week", ["2021-01-04", "2021-05-24"]),
        ("B", "2020-02-03", "2021-07-30", "month", []),
        ("B", "2020-02-03", "2021-07-29", "month", ["2021-07-01"]),
        ("h", "2021-01-01", "2021-01-20 21:00", "day", ["2021-01-20"]),
        ("MS", "2018-01-01", "2021-05-01", "quarter", ["2021-04-01"]),
        ("ME", "2018-01-31", "2021-06-30", "quarter", []),
    ],
)
def test_a_period_that_is_not_whole_is_marked(step, first, last, every, partial):
    rows = [f"{time},{i}" for i, time in enumerate(pd.date_range(first, last, freq=step))]
    data = read("date,sales", *rows, every=every, aggregate="sum")
    assert data.to_frame()["date"][data.partial_rows].astype(str).tolist() == partial
    assert sum("is not whole" in note for note in data.notes) == len(partial)


@pytest.mark.parametrize(
    ("ranges", "days"),
    [(["2021-03-02..2021-03-04"], [2, 3, 4]), (["5 Mar 2021", "2021-03-27.."], [5, 27, 28]), (["..2021-02"], [])],
)
def test_a_range_of_dates(ranges, days):
    assert DAYS.day[rows_within(daily(range(28)), ranges)].tolist() == days


def test_ranges_of_months_years_and_numbers():
    monthly = load_dataset(Arrays(pd.date_range("2020", periods=24, freq="ME"), range(24)))
    assert monthly.y[rows_within(monthly, ["2020-12..2021-02"])].tolist() == [11, 12, 13]
    assert rows_within(monthly, ["2021"]).sum() == 12
    numbered = load_dataset(Arrays(np.arange(-4, 6) / 2, range(10)))
    assert numbered.x[rows_within(numbered, ["-0.5..0.5", "2"]), 0].tolist() == [-0.5, 0, 0.5, 2]
    for text, cause in (("2021..2020", "ends before"), ("..", "FROM..TO"), ("spring", "not a date")):
        with pytest.raises(InputError, match=cause):
            rows_within(monthly, [text])


@pytest.mark.parametrize("fill", ["1.7976931348623157e308", "9.96921e36", "9.969209968386869E+36", "-3.4028235e38"])
def test_a_machines_fill_value_is_missing(fill):
    data = daily([*range(9), fill])
    assert data.y.tolist() == list(range(9)) and "the code" in " ".join(data.notes)
    assert daily([fill, *range(9)], every="day", aggregate="sum").y.max() == 8
    assert len(load_dataset(Arrays(range(10), [*range(9), float(fill)]))) == 9


@pytest.mark.parametrize(("x", "y", "cause"), [(1, 1e160, "larger"), (1, 1e-170, "smaller"), (1e-300, 1, "smaller")])
def test_numbers_that_cannot_be_computed_with_are_refused(x, y, cause):
    with pytest.raises(InputError, match=f"{cause} units"):
        load_dataset(Arrays(np.arange(9) * x, np.arange(9) * y))


def test_a_value_below_a_limit_counts_as_half_of_it_and_bands_stay_labels():
    data = daily(["<1", "< 0.5", ">100", *range(2, 9)])
    assert data.y[:4].tolist() == [0.5, 0.25, 100, 2] and "half the limit" in " ".join(data.notes)
    bands = read("stay,age,y", *(f"{['<30', '>30', 'no'][i % 3]},{i * 7 % 10},{i}" for i in range(12)))
    assert bands.inputs[0].levels == ("<30", ">30", "no")


def test_one_row_a_year_is_a_series_and_a_year_among_other_inputs_is_not():
    data = read("Year,Cases,Deaths", *(f"{1990 + i},{i * 7 % 10},{i * i}" for i in range(12)))
    assert ([column.name for column in data.inputs], data.target, data.is_series) == (["Year"], "Deaths", True)
    assert not read("Year,Size,Price", *(f"{1990 + i % 5},{i * 7 % 10},{i * i}" for i in range(12))).is_series


def test_flags_beside_a_light_curve_are_no_inputs():
    data = read("time,flux,flux_err,quality", *(f"{row},{i % 2}" for i, row in enumerate(MEASURED)))
    assert ([column.name for column in data.inputs], data.target, data.is_series) == (["time"], "flux", True)


YEARS = pd.date_range("2022-01-01", "2023-12-31")


@pytest.mark.parametrize("each_day", [1, 3])
@pytest.mark.parametrize("lacks", ["blank days", "absent days", "a month"])
def test_a_sum_with_a_gap_in_its_record_is_no_low_month(lacks, each_day):
    lost = (YEARS >= "2023-04-01") & (("2023-04-30" if lacks == "a month" else "2023-04-20") >= YEARS)
    rows = [
        f"{day:%F},{'' if gone else 103}" for day, gone in zip(YEARS, lost, strict=True) if not gone or "blank" in lacks
    ]
    data = read("date,sales", *rows * each_day, every="month", aggregate="sum")
    assert (len(data), data.y.min()) == (23, 28 * 103 * each_day) and "2023-04-01" in " ".join(data.notes)
    closed = read("date,sales", *rows * each_day, every="month", aggregate="sum", absent="zero")
    assert len(closed) == (23 if "blank" in lacks else 24)


def test_a_missing_report_is_unknown_but_closed_days_and_winters_are_not():
    months = [f"{month:%F},{900 + month.month}" for month in pd.date_range("2018", periods=48, freq="ME").delete(14)]
    assert [len(read("date,sales", *months, every=every, aggregate="sum")) for every in ("month", "quarter")] == [
        47,
        15,
    ]
    sundays = [f"{day:%F},{'' if day.weekday() == 6 else 100}" for day in YEARS if (day.month, day.day) != (7, 4)]
    assert len(read("date,sales", *sundays, every="month", aggregate="sum")) == 24
    summers = [f"{day:%F},100" for day in pd.date_range("2020-05", "2022-09-30") if 5 <= day.month <= 9]
    assert np.sum(read("date,sales", *summers, every="month", aggregate="sum").y == 0) == 14


@pytest.mark.parametrize(("name", "price"), [("n", 1), ("y", 19.99), ("revenue", None)])
def test_days_without_a_sale_or_without_a_row_are_told_apart_or_asked_about(name, price):
    rng = np.random.default_rng(0)
    sold = rng.poisson(0.5, len(YEARS)) * (price or rng.lognormal(3, 1, len(YEARS))) * (YEARS.day_of_week < 6)
    lines = [f"date,{name}", *(f"{day:%F},{y:.2f}" for day, y in zip(YEARS, sold, strict=True) if y)]
    if price == 1:  # counts show by themselves how many zeros they lack
        assert read(*lines).fingerprint == read(*lines, absent="zero").fingerprint
    else:
        with pytest.raises(InputError, match="--absent zero"):
            read(*lines)
    assert read(*lines, absent="zero").y.mean() == pytest.approx(sold[YEARS.day_of_week < 6].mean(), rel=0.02)
    assert len(read(*lines, absent="unknown")) == len(lines) - 1


@pytest.mark.parametrize(("name", "mean"), [("visits", 40), ("sales", 40), ("nitrate", None)])
def test_a_series_that_stays_clear_of_0_or_is_a_measurement_is_not(name, mean):
    rng = np.random.default_rng(0)
    days = YEARS[rng.random(len(YEARS)) < 0.4]
    values = rng.poisson(mean, len(days)) if mean else rng.lognormal(0, 1, len(days)).round(2)
    assert len(read(f"date,{name}", *(f"{day:%F},{y}" for day, y in zip(days, values, strict=True)))) == len(days)


def test_ratings_that_begin_at_1_are_not_filled_with_zeros():
    rng = np.random.default_rng(0)
    lines = [f"{day:%F},{rng.integers(1, 6)}" for day in YEARS if rng.random() < 0.9]
    with pytest.raises(InputError, match="--absent unknown"):
        read("date,mood", *lines)


@pytest.mark.parametrize(("swing", "is_partial"), [(10, True), (0, False)])
def test_the_mean_of_a_part_is_set_aside_only_if_such_parts_mislead(swing, is_partial):
    months = pd.date_range("2010", "2020-04", freq="MS")
    lines = [f"{one:%F},{one.year - 2000 - swing * np.cos(one.month / 6 * np.pi):.2f}" for one in months]
    assert read("date,heat", *lines, every="year").partial_rows[-1] == is_partial
