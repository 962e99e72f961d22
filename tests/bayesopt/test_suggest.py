import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from boems_core import InputError, suggest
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
