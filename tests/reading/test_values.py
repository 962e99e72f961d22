"""Numbers, missing values, categories and the choice of rows and columns."""

import numpy as np
import pytest
from examples import read, upload
from hypothesis import given, settings
from hypothesis import strategies as st

from boems_core.base.errors import InputError
from boems_core.reading.grouping import open_groups
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.plans import open_plan

DAYS = [f"2021-03-{day:02}" for day in range(1, 29)]


def dated(cells, **options):
    return read("date;value", *map(";".join, zip(DAYS, map(str, cells), strict=False)), **options)


@settings(max_examples=60)
@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=8, max_size=20, unique=True),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", ".")]),
    dress=st.sampled_from(["{}", "${}", "{} €", "£{}", "{}%", '"{}"', " {} "]),
)
def test_numbers_come_back_however_they_are_written(cents, marks, dress):
    values, signs = [amount / 100 for amount in cents], str.maketrans(dict(zip(",.", marks, strict=True)))
    assert dated(dress.format(f"{value:,.2f}".translate(signs)) for value in values).y.tolist() == values


@settings(max_examples=40)
@given(st.lists(st.floats(-1e30, 1e30, allow_subnormal=False), min_size=8, max_size=20, unique=True))
def test_no_digit_is_lost(values):
    assert dated(map(repr, values), decimal="point", missing="keep").y.tolist() == values


def test_digits_of_other_scripts_are_digits():
    assert dated(["１２．５", "٣٤", *range(6)]).y[:2].tolist() == [12.5, 34]


def test_a_mark_that_could_be_either_is_asked_about():
    lines = ("date\tvalue", *(f"{day}\t{i + 1},{100 + 37 * i}" for i, day in enumerate(DAYS[:10])))
    with pytest.raises(AmbiguousError, match="--decimal"):
        read(*lines)
    assert (read(*lines, decimal="point").y[0], read(*lines, decimal="comma").y[0]) == (1100, 1.1)


@pytest.mark.parametrize("separator", ",\t")
def test_a_lone_point_among_hundreds_is_asked_about(separator):
    rows = [("date", "value"), *zip(DAYS, ["1.121", *map(str, range(880, 891))], strict=False)]
    with pytest.raises(AmbiguousError, match="--decimal comma"):
        read(*map(separator.join, rows))


@pytest.mark.parametrize("gap", ["", ".", "?", "***", "Not Available", "NA", "#N/A", "null", "-", "inf"])
def test_missing_values_are_left_out_with_a_note(gap):
    data = dated([gap, 1, 2, 3, gap, 5, 6, 7, 8, 9, gap])
    assert data.y.tolist() == [1, 2, 3, 5, 6, 7, 8, 9]
    assert any("3 rows had no value" in note for note in data.notes)


@pytest.mark.parametrize("code", ["-99.99", "-9999"])
def test_a_numeric_code_is_missing_unless_it_is_to_be_kept(code):
    cells = [code if i % 6 == 0 else 3 + i % 5 / 2 for i in range(24)]
    assert [len(dated(cells, missing=given)) for given in ((), (code,), ("keep",))] == [20, 20, 24]


def test_text_is_one_input_and_an_id_or_a_constant_is_none():
    rows = [f"{100 + i},{['oak', 'elm', 'ash'][i % 3]},{i * 7 % 10},m,{i * i % 13}.5" for i in range(20)]
    data = read("id,wood,width,unit,strength", *rows)
    assert [(column.name, column.levels) for column in data.inputs] == [("wood", ("ash", "elm", "oak")), ("width", ())]
    assert "'id'" in " ".join(data.notes) and "'unit'" in " ".join(data.notes)


def test_too_many_levels_or_inputs_are_refused():
    with pytest.raises(InputError, match=r"limit of 1,?000"):
        read("name,size,y", *(f"item {i},{i % 7},{i % 9}" for i in range(1_001)), x=("name", "size"))
    with pytest.raises(InputError, match="limit of 50"):
        read(*(",".join(map(str, row)) for row in np.random.default_rng(0).random((10, 52))))


def test_a_wrong_column_lists_the_right_ones_and_letter_case_is_free():
    assert dated(range(10), y="VALUE").target == "value"
    with pytest.raises(InputError, match="'value'"):
        dated(range(10), y="sales")


LONG = ("date,shop,sales", *(f"{day},{shop},{i * len(shop)}" for i, day in enumerate(DAYS) for shop in ("NA", "East")))


def test_one_series_of_a_long_file_is_offered_and_chosen():
    with pytest.raises(AmbiguousError, match="--where"):
        read(*LONG)
    assert read(*LONG, where=("shop=east",)).y.tolist() == [4 * i for i in range(28)]
    assert {data.name: data.y[1] for _, data in open_groups(upload(*LONG), ReadOptions(), ["shop"]).datasets()} == {
        "NA": 2,
        "East": 4,
    }


def test_periods_across_the_columns_become_rows():
    lines = [",".join(map(str, row)) for row in (["land", *range(2001, 2011)], ["A", *range(10)], ["B", *range(5, 15)])]
    data = read(*lines, wide=True, where=("land=B",))
    assert (data.x[:, 0].tolist(), data.y.tolist()) == (list(range(2001, 2011)), list(range(5, 15)))


def test_a_range_includes_both_ends():
    assert dated(range(28), since="2021-03-05", until="2021-03-14").y.tolist() == list(range(4, 14))


@pytest.mark.parametrize(("how", "factor"), [("sum", 6), ("mean", 3)])
def test_transactions_are_combined_by_period(how, factor):
    assert read(*LONG, every="day", aggregate=how).y.tolist() == [factor * i for i in range(28)]


def test_trailing_rows_without_a_target_hold_future_inputs():
    rows = [f"{day},{i % 4 + 1},{i * i if i < 25 else ''}" for i, day in enumerate(DAYS)]
    data = read("date,price,sales", *rows, x=("date", "price"), y="sales")
    assert (len(data), data.future_x[:, 1].tolist()) == (25, [2, 3, 4])
    assert open_plan(upload("Price;Date", "9,5;30.03.2021")).rows_for(data).x.tolist() == [[data.x[0, 0] + 29, 9.5]]
    with pytest.raises(InputError, match="needs a column 'price'"):
        open_plan(upload("date,cost", "2021-03-30,1")).rows_for(data)


def test_real_minus_signs_do_not_make_utf_8_look_like_another_encoding():
    data = read("x,y", *(f"−{i}.5,−{i * i}" for i in range(12)))
    assert data.y.min() == -121 and "encoding" not in " ".join(data.notes)


def test_one_label_that_was_typed_in_several_ways_is_one():
    labels = ["Café", "Cafe\u0301", "CAFÉ.", "Ｃａｆé", "Café", "Bar"] * 2
    lines = ("shop,width,y", *(f"{label},{i * 7 % 10},{i}" for i, label in enumerate(labels)))
    assert read(*lines).inputs[0].levels == ("Bar", "Café")
    assert len(read(*lines, where=("shop=café",))) == 10
