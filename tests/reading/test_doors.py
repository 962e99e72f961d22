"""A file, a DataFrame and arrays give the same dataset, or the same question."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from apptests import control, upload
from hypothesis import given, settings
from hypothesis import strategies as st

from boems_core import InputError, KernelSearchRegressor, compare, fit_kernel, search_groups, search_kernels
from boems_core.data.ranges import rows_within, typed_period
from boems_core.reading.coordinates import encode_rows
from boems_core.reading.files.source import Arrays, Upload
from boems_core.reading.grouping import open_groups
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.plans import open_plan
from boems_core.reading.values.dates import parse_dates

ROWS = 26
Y = 100.0 + np.arange(ROWS) ** 2 % 17
WEEKS = pd.date_range("2019-10-07", periods=ROWS, freq="W-MON")
ENDS = WEEKS + pd.Timedelta(days=6)


def as_csv(frame):
    return Upload("data.csv", frame.to_csv(index=False).encode())


def as_parquet(frame):
    return Upload("data.parquet", frame.to_parquet())


def as_workbook(frame):
    frame.to_excel(content := io.BytesIO(), index=False)
    return Upload("data.xlsx", content.getvalue())


def doors(frame, files=(as_csv, as_parquet), **options):
    """For each door, a function that gives the dataset of the frame's last column by its others."""
    *x, y = frame.columns
    plain, named = ReadOptions(**options), ReadOptions(x=x, y=y, **options)
    return [
        *(lambda save=save: load_dataset(save(frame), named) for save in files),
        lambda: load_dataset(frame, named),
        lambda: load_dataset(Arrays(frame[x], frame[y]), plain),
        lambda: next(open_groups(frame.assign(group="a"), named, ["group"]).datasets())[1],
    ]


def the_dataset(frame, files=(as_csv, as_parquet), **options):
    first, *others = (door() for door in doors(frame, files, **options))
    assert {(one.fingerprint, one.inputs, one.time_input) for one in others} == {
        (first.fingerprint, first.inputs, first.time_input)
    }
    return first


def columns(name, cells):
    return st.lists(cells, min_size=ROWS, max_size=ROWS).map(lambda values: pd.Series(values, name=name))


def counted(name, first, steps):
    return st.builds(lambda start, step: pd.Series(start + step * np.arange(ROWS), name=name), first, steps)


TIMES = st.builds(
    lambda start, step, spell: pd.Series(spell(pd.date_range(start, periods=ROWS, freq=step)), name="when"),
    st.dates(pd.Timestamp("1980").date(), pd.Timestamp("2030").date()),
    st.sampled_from(["D", "W", "MS", "QE", "7h"]),
    st.sampled_from(
        [
            lambda times: times,
            lambda times: times.as_unit("ns"),
            lambda times: times.tz_localize("UTC").tz_convert("America/Chicago"),
            lambda times: times.strftime("%d %b %Y %H:%M"),
        ]
    ),
)
FIRST = TIMES | st.sampled_from(["date", "time", "year", "x"]).flatmap(
    lambda name: counted(name, st.sampled_from([0, 1500, 1990, 40000, 1_600_000_000]), st.sampled_from([1, 7, 0.25]))
)
FURTHER = (
    columns("price", st.integers(100, 200).map(lambda cents: cents / 8))
    | columns("promo", st.booleans())
    | columns("region", st.sampled_from(["NA", "EU", " eu", "APAC"]))
)


@settings(max_examples=12)
@given(FIRST, st.lists(FURTHER, max_size=2, unique_by=lambda column: column.name), st.permutations(range(ROWS)))
def test_the_doors_agree_and_the_same_inputs_can_be_predicted_at(first, further, order):
    frame = pd.concat([first, *further, pd.Series(Y, name="sales")], axis=1).iloc[order].reset_index(drop=True)
    data = the_dataset(frame)
    assert sorted(encode_rows(data, frame.iloc[:, :-1]).tolist()) == sorted(data.x.tolist())


@pytest.mark.parametrize(
    "spelled",
    [
        WEEKS.strftime("%G_%V"),
        WEEKS.strftime("%G %V"),
        WEEKS.strftime("%V/%G"),
        *(
            WEEKS.strftime(day) + dash + ENDS.strftime(day)
            for day in ("%d.%m.%Y", "%d.%m.%y", "%d-%m-%Y")
            for dash in (" - ", " – ", " bis ")
        ),
    ],
    ids=lambda cells: cells[0],
)
def test_weeks_and_ranges_stand_for_their_first_day(boems, tmp_path, spelled):
    frame = pd.DataFrame({"when": spelled, "sales": Y})
    assert the_dataset(frame).to_frame()["when"].tolist() == WEEKS.tolist()
    frame.to_csv(tmp_path / "data.csv", index=False)
    assert boems("read", tmp_path / "data.csv").stdout == frame.assign(when=WEEKS, sales=Y.astype(int)).to_csv(
        index=False
    )


def test_a_column_called_week_holds_weeks_even_if_they_could_be_months():
    frame = pd.DataFrame({"week": [f"2019_{week:02}" for week in range(2, 12)], "sales": Y[:10]})
    assert the_dataset(frame).to_frame()["week"].tolist() == list(pd.date_range("2019-01-07", periods=10, freq="7D"))


def test_a_time_that_cannot_be_read_is_not_replaced_by_the_rows_number_unasked():
    file = as_csv(pd.DataFrame({"when": WEEKS.strftime("P%V of %Y!"), "sales": Y}))
    with pytest.raises(InputError, match=r"'when' .* 'P41 of 2019!'.* --x row"):
        load_dataset(file)
    assert load_dataset(file, ReadOptions(x="row")).x[:, 0].tolist() == list(range(1, ROWS + 1))


@pytest.mark.parametrize(
    ("name", "first", "unit"),
    [
        ("time", 1500, None),
        ("time (s)", 1990, None),
        ("x", 1700, None),
        ("time", 1990, "years"),
        ("year", 1500, "years"),
    ],
)
def test_numbers_are_years_by_their_name_or_if_they_end_near_the_present(name, first, unit):
    data = the_dataset(pd.DataFrame({name: first + np.arange(ROWS), "level": Y}))
    assert (data.inputs[0].unit, data.x[0, 0]) == (unit, first)
    assert ("calendar years" in " ".join(data.notes)) == (unit == "years" and name != "year")


def test_a_lone_point_among_hundreds_is_asked_about_unless_it_is_a_stored_number():
    frame = pd.DataFrame({"date": WEEKS, "sales": ["1.121", *map(str, range(880, 879 + ROWS))]})
    files = (as_csv, as_parquet, as_workbook)
    for door in doors(frame, files):
        with pytest.raises(AmbiguousError, match=r"'1\.121' on line [12] .* --decimal comma"):
            door()
    assert [the_dataset(frame, files, decimal=mark).y[0] for mark in ("comma", "point")] == [1121, 1.121]
    assert the_dataset(frame.astype({"sales": float}), [as_parquet]).y[0] == 1.121


@pytest.mark.parametrize("others", [("EU", "APAC"), ("Europe", "Asia")])
def test_north_america_keeps_its_rows(others):
    frame = pd.DataFrame({"region": ["NA", *others, *others] * 6, "size": np.arange(30) * 7 % 11, "y": np.arange(30)})
    data = the_dataset(frame, (as_csv, as_parquet, as_workbook))
    assert (len(data), set(data.inputs[0].levels)) == (30, {"NA", *others})


@pytest.mark.parametrize(("labels", "level"), [(("male", "female"), "(blank)"), (("EU", "AS"), "NA")])
def test_in_a_file_that_marks_gaps_so_na_is_one_unless_among_codes(labels, level):
    frame = pd.DataFrame({"kind": ["NA", *labels, *labels] * 6, "size": ["NA", *map(str, range(29))], "y": range(30)})
    assert set(the_dataset(frame).inputs[0].levels) == {level, *labels}


@pytest.mark.parametrize("dtype", [object, "Float64", "float64[pyarrow]"])
def test_numbers_with_pandas_own_gaps_are_numbers(dtype):
    frame = pd.DataFrame({"dose": pd.Series([pd.NA, *np.arange(ROWS - 1.0)], dtype=dtype), "y": Y})
    data = the_dataset(frame)
    assert (data.inputs[0].kind, data.y.tolist()) == ("number", Y[1:].tolist())


def test_an_arrow_column_with_a_zone_is_on_its_local_clock():
    zoned = pd.Series(WEEKS.tz_localize("Europe/Berlin")).astype(pd.ArrowDtype(pa.timestamp("us", "Europe/Berlin")))
    data = the_dataset(pd.DataFrame({"when": zoned, "y": Y}))
    assert data.to_frame()["when"].tolist() == WEEKS.tolist()
    assert encode_rows(data, zoned).tolist() == data.x.tolist()


@pytest.mark.parametrize(("step", "first"), [("Q-MAR", "2019-04-01"), ("Y-JUN", "2018-07-01"), ("W-WED", "2019-04-25")])
def test_a_period_is_its_first_day(step, first):
    frame = pd.DataFrame({"period": pd.period_range("2019-05-01", periods=ROWS, freq=step), "y": Y})
    assert the_dataset(frame, [as_parquet]).to_frame()["period"][0] == pd.Timestamp(first)


def test_durations_are_hours_and_a_categorical_of_numbers_is_a_category():
    frame = pd.DataFrame({"age": pd.to_timedelta(range(ROWS), "D"), "lot": pd.Categorical([7, 9] * 13), "y": Y})
    data = the_dataset(frame, ())
    assert (data.x[2, 0], data.inputs[1].levels) == (48, ("7", "9"))
    assert encode_rows(data, frame[["age", "lot"]]).tolist() == data.x.tolist()


def test_a_time_in_several_columns_and_a_constant_input_can_be_predicted_at_as_they_came():
    months = pd.date_range("2020", periods=ROWS, freq="MS")
    parts = pd.DataFrame({"year": months.year, "month": months.month})
    data = the_dataset(parts.assign(y=Y))
    assert data.to_frame()["date"].tolist() == months.tolist()
    assert encode_rows(data, parts[3:4]).tolist() == data.x[3:4].tolist()
    table = np.column_stack([Y % 5, np.ones(ROWS), Y % 7])
    assert encode_rows(load_dataset(Arrays(table, Y)), table).tolist() == table[:, ::2].tolist()


def test_every_function_of_the_python_interface_reads_day_counts_as_dates():
    frame = pd.DataFrame({"date": 40000 + np.arange(ROWS), "sales": Y})
    run = search_kernels(frame["date"][:20], Y[:20], budget=1, workers=1)
    longer = run.update(frame["date"][20:], Y[20:], budget=0, workers=1)
    group = search_groups(frame.assign(shop="a"), "shop", budget=1, workers=1)["a"]
    race = compare({"a": (frame["date"], Y)}, ["cks"], seeds=1, budget=1, workers=1)
    estimator = KernelSearchRegressor(budget=1).fit(frame[["date"]], Y)
    models = (longer.best, group.best, fit_kernel(frame["date"], Y, "SE"), estimator.model_)
    for data in (*(model.dataset for model in models), race._log.dataset):
        assert data.to_frame()["date"].tolist() == list(pd.date_range("2009-07-06", periods=ROWS))
    assert run.predict([40030])[0] == run.predict(["2009-08-05"])[0]


def shops(second=1000.0, label="shop"):
    noise = np.random.default_rng(0).normal(0, 5, 2 * ROWS)
    sales = np.tile([100.0, second], ROWS) + np.repeat(Y - 100, 2) + noise
    return pd.DataFrame({"date": WEEKS.repeat(2), label: ["a", "b"] * ROWS, "sales": sales.round(1)})


def test_two_shops_are_never_forecast_as_one_unasked(boems, tmp_path):
    (frame := shops()).to_csv(path := tmp_path / "shops.csv", index=False)
    for options in ([], ["--every", "week"]):
        asked = boems("forecast", path, "--horizon", 1, *options)
        assert asked.exit_code == 2 and all(cure in asked.stderr for cure in ('--by "shop"', "--aggregate sum"))
    assert '--by "shop"' in boems("read", path).stderr
    for door in doors(frame[["date", "sales"]]):
        with pytest.raises(AmbiguousError, match="--pool"):
            door()
    with pytest.raises(AmbiguousError, match="several series"):
        KernelSearchRegressor().fit(frame[["date"]], frame["sales"])
    total = search_kernels(frame["date"], frame["sales"], every="week", aggregate="sum", budget=1, workers=1)
    assert total.forecast(1)["mean"][0] == pytest.approx(1115, abs=25)
    assert len(the_dataset(frame[["date", "sales"]], pool=True)) == len(the_dataset(frame)) == 2 * ROWS


def test_series_at_one_level_differ_if_they_move_apart():
    frame = shops(100.0)
    frame["sales"] += 30 * np.sin(np.arange(2 * ROWS) // 2 / 2) * np.tile([1, -1], ROWS)
    with pytest.raises(AmbiguousError, match="they differ"):
        load_dataset(frame)


def test_repeated_measurements_of_one_thing_need_no_answer():
    frame = shops(100.0, "replicate")
    for rows in (frame, frame[["date", "sales"]], frame[["date", "sales"]].sort_values(["date", "sales"])):
        assert len(data := load_dataset(as_csv(rows))) == 2 * ROWS and not data.warnings


def near_20(code, count=9, spread=2):
    level = np.random.default_rng(0).normal(20, spread, 60).round(1)
    level[3::6][:count] = code
    return pd.DataFrame({"date": pd.date_range("2024", periods=60), "level": level})


def test_a_code_far_from_the_rest_is_missing_through_every_door():
    data = the_dataset(frame := near_20(-9999))
    assert len(data) == 51 and "9 rows have the code -9999" in " ".join(data.notes)
    assert len(load_dataset(frame, ReadOptions(missing="keep"))) == 60
    estimator = KernelSearchRegressor(budget=1).fit(frame[["date"]], frame["level"])
    assert estimator.predict(pd.DataFrame({"date": ["2024-03-02"]}))[0] == pytest.approx(20, abs=2)


@pytest.mark.parametrize(
    ("code", "count", "spread"),
    [(-999, 1, 2), (-999, 9, 15), (-99.99, 9, 2), (-999.25, 9, 2), (9999, 9, 2), (-32768, 1, 2), (1e20, 1, 2)],
)
def test_other_codes(code, count, spread):
    assert len(load_dataset(near_20(code, count, spread))) == 60 - count
    assert len(load_dataset(near_20([code, -8888] * 2, 4, spread))) == 56


@pytest.mark.parametrize(("value", "count"), [(0, 9), (1000, 9), (9900, 1), (25, 9), (99, 1), (-500, 1), (512, 9)])
def test_zeros_outliers_and_real_repeats_stay(value, count):
    assert np.sum(load_dataset(near_20(value, count)).y == value) >= count


@pytest.mark.parametrize("code", [-1, -200, -5000, 99.99])
def test_what_may_be_a_code_or_a_real_amount_is_asked_about(code):
    with pytest.raises(AmbiguousError, match=rf"--missing={code}\b.* --missing keep"):
        load_dataset(near_20(code))
    assert [len(load_dataset(near_20(code), ReadOptions(missing=one))) for one in (str(code), "keep")] == [51, 60]


def test_a_frost_is_no_code():
    assert load_dataset(Arrays(WEEKS, np.arange(ROWS) % 9 - 1)).y.min() == -1


def test_the_page_starts_nothing_until_a_question_is_answered(open_app, plain):
    app = open_app("explore", source="Upload")
    coded = pd.DataFrame({"date": WEEKS, "level": np.where(np.arange(ROWS) % 9, Y, -200)})
    lone = pd.DataFrame({"week": WEEKS.strftime("%G_%V"), "units": ["1.121", *range(880, 879 + ROWS)]})
    for frame, answer, rows in (
        (coded, "Treat -200 as missing", "23 rows of level"),
        (lone, "Comma: 1.234,5", "26 rows of units, 7 Oct 2019"),
        (coded.assign(date=WEEKS.strftime("P%V of %Y!"), level=Y), "Use the rows' numbers", "26 rows of level"),
        (shops(), "They measure one thing", "52 rows of sales"),
    ):
        assert control(upload(app, "data.csv", frame.to_csv(index=False)).button, "Start").disabled
        assert "--" not in plain(app.warning)
        assert not control(control(app.button, answer).click().run().button, "Start").disabled
        assert rows in " ".join(one.label for one in app.expander).replace("\\", "") and not app.warning


def test_thousands_of_columns_are_refused_before_any_is_typed(monkeypatch):
    monkeypatch.setattr("boems_core.reading.roles.fields.Fields._type", None)
    wide = pd.DataFrame(np.random.default_rng(0).random((10, 6000)).round(2)).add_prefix("c")
    with pytest.raises(InputError, match="6,000 columns"):
        load_dataset(as_csv(wide))
    with pytest.raises(InputError, match="6,000 inputs"):
        load_dataset(Arrays(wide, range(10)))


def test_the_estimator_takes_dates_in_any_unit_and_text():
    days = pd.date_range("2024", periods=40, unit="us")
    frame = pd.DataFrame({"day": days, "shop": ["NA", "EU"] * 20})
    y = np.arange(40.0) + np.tile([0, 20], 20) + np.random.default_rng(0).normal(0, 0.1, 40)
    estimator = KernelSearchRegressor(budget=1, start="LIN_1 + CAT_2", target_transform="none").fit(frame, y)
    later = pd.DataFrame({"day": pd.to_datetime(["2024-02-19"]).as_unit("ns"), "shop": ["NA"]})
    assert estimator.predict(later)[0] == pytest.approx(49, abs=1)
    alone = KernelSearchRegressor(budget=1, start="LIN").fit(days.to_numpy()[::2, None], y[::2] + 1)
    assert alone.predict(later[["day"]].to_numpy())[0] == pytest.approx(50, abs=2)


def test_the_estimator_has_bounds_and_warnings():
    months = pd.DataFrame({"month": pd.date_range("2022", periods=24, freq="MS")})
    y = 2450 - 100 * np.arange(24) + np.random.default_rng(0).normal(0, 5, 24)
    at = pd.DataFrame({"month": ["2024-04"]})
    free, floored = (KernelSearchRegressor(budget=1, start="LIN", bounds=one).fit(months, y) for one in (",", "0,"))
    assert free.predict(at)[0] == pytest.approx(-250, abs=30) and floored.predict(at)[0] >= 0
    waves = KernelSearchRegressor(budget=1, start="LIN").fit(months, y + 300 * np.sin(np.arange(24) / 2))
    assert waves.warnings_ and not free.warnings_


def test_day_counts_with_a_clock_are_times_even_under_a_bare_name():
    frame = pd.DataFrame({"time": (45362 + np.arange(ROWS) * 5 / 24).round(10), "load": Y})
    assert the_dataset(frame).to_frame()["time"].tolist() == list(pd.date_range("2024-03-11", periods=ROWS, freq="5h"))
    assert load_dataset(frame.assign(time=45362 + np.arange(ROWS) / 4)).inputs[0].kind == "number"


def test_text_that_is_padded_with_nuls_is_no_binary_file():
    frame = pd.DataFrame({"site": ["north", "east"] * 13, "size": np.arange(ROWS) % 7, "y": Y})
    padded = Upload("data.csv", as_csv(frame).content.replace(b"east", b"east\0\0"))
    assert load_dataset(padded).fingerprint == load_dataset(frame).fingerprint
    with pytest.raises(InputError, match="utf-16-le"):
        load_dataset(Upload("data.csv", frame.to_csv().encode("utf-16-le")))


def test_a_range_and_a_plan_follow_the_order_of_dates_that_the_data_settled():
    data = load_dataset(pd.DataFrame({"date": WEEKS.strftime("%d/%m/%Y"), "sales": Y}))
    assert WEEKS[rows_within(data, ["04/11/2019..02/12/2019"])].tolist() == WEEKS[4:9].tolist()
    plan = open_plan(Upload("plan.csv", b"date\n06/04/2020\n"), run=data).rows_for(data)
    assert plan.inputs["date"][0] == np.datetime64("2020-04-06")


@pytest.mark.parametrize(
    "text",
    ["5 Mar 24", "5.3.2024", "2024 Q4", "2024-W10", "2024-03-05T07", "2024-03-05 7:30:01.5", "5 Mar 2024, 3pm"],
)
def test_a_typed_date_starts_where_the_same_cell_of_a_file_does(text):
    assert typed_period(text)[0] == parse_dates(pd.Series([text], name="date")).values[0]
