import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from boems_core import InputError, Optimizer, suggest
from boems_core.cli.main import cli
from boems_core.data.export import to_csv

INPUTS = ["temp", "ph", "catalyst"]


def true_yield(rows):
    bell = np.exp(-(((rows["temp"] - 95) / 35) ** 2) - ((rows["ph"] - 7.2) / 2) ** 2)
    return (rows["catalyst"].map({"Ni": 80, "Pd": 90, "Cu": 60}) * bell).round(1)


def past(count=24):
    rng = np.random.default_rng(0)
    temp, ph = rng.integers(40, 121, count), rng.uniform(4, 9, count).round(1)
    rows = pd.DataFrame({"temp": temp, "ph": ph, "catalyst": rng.choice(["Ni", "Pd", "Cu"], count)})
    return rows.assign(**{"yield": true_yield(rows)})


def written(tmp_path, text):
    (path := tmp_path / "sheet.csv").write_text(text)
    return path


@pytest.mark.parametrize("sign, direction", [(1, "maximize"), (-1, "minimize")])
def test_a_round_beats_the_sheet_and_its_bands_hold(sign, direction):
    sheet = past()
    rows = suggest(sheet.assign(**{"yield": sign * sheet["yield"]}), "yield", direction).rows
    assert true_yield(rows).max() > sheet["yield"].max()
    assert (sign * true_yield(rows)).between(rows["lower"], rows["upper"]).sum() >= 3
    assert rows["temp"].dtype.kind == "i" and rows["ph"].equals(rows["ph"].round(1))
    assert rows["reason"].str.contains(f"beat {sign * sheet['yield'].max():g}").all()


def test_the_sheet_comes_back_with_rows_under_way_and_then_with_results(tmp_path):
    sheet = past().assign(run=range(1, 25), note=["cloudy", *[""] * 23], purity=np.linspace(1, 0, 24) ** 2)
    first = suggest(sheet, "yield", "maximize", x=INPUTS)
    second = suggest(written(tmp_path, to_csv(first.sheet)), "yield", "maximize")
    assert list(second.rows)[:4] == [*INPUTS, "yield"] and list(second.sheet) == list(first.sheet)
    assert "Under way, with no result yet: lines 26, 27, 28, 29." in second.notes
    assert not second.sheet.duplicated(INPUTS).any() and second.sheet["note"][0] == "cloudy"
    filled = first.sheet.assign(**{"yield": [*true_yield(first.sheet)[:-1], "failed"]})
    third = suggest(written(tmp_path, to_csv(filled)), "yield", "maximize", x=INPUTS)
    assert "Failed: line 29." in third.notes and third.sheet["yield"][27] == "failed"


def test_ranges_confine_the_rows_and_rows_outside_them_still_teach():
    ranges = {"Temp": "100..140", "ph": "7", "catalyst": "cu, Pd"}
    rows = suggest(past(), "yield", "maximize", 3, ranges).rows
    assert rows["temp"].between(100, 140).all() and set(rows["ph"]) == {7} and set(rows["catalyst"]) <= {"Cu", "Pd"}
    assert rows["expected"][0] == pytest.approx(true_yield(rows)[0], abs=15)


def test_listed_numbers_keep_their_order_and_odd_ends_are_rounded_inwards():
    rows = suggest(past(), "yield", "maximize", 1, {"temp": "45,93,118", "ph": (4.0123456, 5.9876543)}).rows
    assert rows["temp"][0] == 93 and 5.5 < rows["ph"][0] == round(rows["ph"][0], 2) < 5.9876543


def test_a_sheet_without_results_spreads_out_and_a_full_one_warns():
    empty = suggest({"dose": [1.5], "y": [None]}, "y", "minimize", 3, {"dose": (0, 10)}).rows
    assert empty["expected"].isna().all() and np.ptp(empty["dose"]) > 3
    assert "had to repeat" in suggest({"n": [1, 3, 2], "y": [3, 1, 2]}, "y", "minimize", 1).warnings[0]


@pytest.mark.parametrize(
    "ranges, message",
    [
        ({"temp": "9..1"}, "low one must come first"),
        ({"temp": "0,5..1"}, "'0,5' is not a number"),
        ({"catalyst": "1..2"}, "It is a category"),
        ({"tmp": "1..2"}, "Did you mean 'temp'"),
        ({"ph": "0..9:log"}, "above 0"),
    ],
)
def test_a_bad_range_is_named(ranges, message):
    with pytest.raises(InputError, match=message):
        suggest(past(), "yield", "maximize", 1, ranges)


def test_the_command_reads_a_european_sheet_and_gives_pythons_rows(tmp_path):
    path = written(tmp_path, past().to_csv(sep=";", decimal=",", index=False))
    command = ["suggest", str(path), "--y", "yield", "--count", "2", "--range", "temp=50..90"]
    expected = suggest(past(), "yield", "maximize", 2, {"temp": (50, 90)}).rows
    as_csv, as_json = (CliRunner().invoke(cli, [*command, "--maximize", *more]).stdout for more in ([], ["--json"]))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(as_csv)), expected, check_dtype=False)
    assert [row["expected"] for row in json.loads(as_json)["suggestions"]] == expected["expected"].tolist()
    assert CliRunner().invoke(cli, command).exit_code == 2


@pytest.mark.parametrize("values", [[-900, -4_000, -150, -1e7, -600], [8_200]], ids=["a fifth diverge", "a slip"])
def test_wild_results_are_named_and_spoil_nothing(values):
    sheet = past(26)
    sheet.loc[[2, 7, 11, 16, 23][: len(values)], "yield"] = values
    found = suggest(sheet, "yield", "maximize")
    assert ("lines 3, 8, 12, 17, 24." if len(values) > 1 else "line 3.") in found.warnings[0]
    assert true_yield(found.rows).max() > 75 and found.rows["expected"].between(-10, 110).all()
    assert found.rows["reason"].str.startswith("Tests a result").sum() == (len(values) == 1)


def test_a_narrow_peak_is_not_dismissed_as_an_accident():
    def height(point):
        return 100 * np.exp(-((point["x"] - 0.3) ** 2 + (point["y"] - 0.6) ** 2) / 0.003) + point["x"]

    optimizer = Optimizer({"x": (0, 1), "y": (0, 1)}, direction="maximize")
    points = [{"x": 0.33, "y": 0.63}, *({"x": x, "y": y} for x in (0, 0.15, 0.55, 1) for y in (0, 0.35, 1))]
    for point in [*points, *[None] * 12]:
        optimizer.tell(point := point or optimizer.ask(), height(point))
    assert optimizer.best.value > 90


@pytest.mark.parametrize("result", [1e6, None])
def test_a_region_in_which_trials_go_wrong_is_left_alone(result):
    optimizer = Optimizer({"rate": (0, 1), "b": (0, 1), "c": (0, 1)})
    for _ in range(10):
        batch = optimizer.ask(4)
        optimizer.tell(batch, [result if p["rate"] > 0.6 else (p["b"] - 0.3) ** 2 - p["rate"] for p in batch])
    assert optimizer.best.value < -0.35 and (optimizer.history["rate"] > 0.6).sum() <= 8  # at random, 16


def test_the_searchs_kernel_is_used_where_it_predicts_better():
    x = np.random.default_rng(0).random((140, 4))
    rows = pd.DataFrame(x, columns=list("abcd")).assign(y=np.sin(9 * x[:, :3]).sum(axis=1) + x[:, 3])
    errors = []
    for kernel in (None, "search"):
        (optimizer := Optimizer(dict.fromkeys("abcd", (0, 1)), kernel=kernel)).tell(rows[:40], rows["y"][:40])
        errors.append(np.std(optimizer.predict(rows[40:])[0] - rows["y"][40:]))
    assert errors[1] < errors[0] / 2
    assert "A kernel search found" in suggest(rows[:40], "y", "minimize", 1).notes[-1]
    assert "kernel" not in " ".join(suggest(past(), "yield", "maximize", 1).notes)
