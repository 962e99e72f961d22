"""Comparisons through Python and the command line."""

import json

import numpy as np
import pytest

import boems_core
from boems_core import InputError, compare, load_comparison
from boems_core.base.numerals import numeral
from boems_core.runs.recording import PRODUCERS

X = np.arange(30.0)
DATA = {"<b>wave</b>": (X, np.sin(X)), "line": (X, X + np.cos(X**2))}


@pytest.fixture(scope="module")
def race():
    return compare(DATA, strategies=["boems", "cks:kernels=SE"], seeds=2, budget=4, holdout=0.2, workers=1)


def test_the_table_is_tidy_and_agrees_with_single_searches(race):
    table = race.table().set_index(["dataset", "strategy", "seed"]).sort_index()
    alone = boems_core.search_kernels(*DATA["line"], "boems", seed=1, budget=4, holdout=0.2, workers=1)
    assert len(table) == 8 and table.index.is_unique and callable(boems_core.compare)
    assert table.loc["line", "boems", 1]["final score"] == alone.history["score"].max()
    assert table.loc["line", "boems", 1]["held-out RMSE"] == alone.holdout["rmse"]
    gap = table.loc["line", "boems"]["final score"] - table.loc["line", "cks:kernels=SE"]["final score"]
    assert race.differences()["first − second"][1] == pytest.approx(gap.mean())


@pytest.mark.parametrize("kind", [None, "seconds", "differences", "sizes", "kernels", "time"])
def test_each_plot_is_a_whole_figure(race, kind):
    assert json.loads(race.plot(kind).to_json())["data"]


def test_the_curves_end_at_the_medians(race):
    ends = [trace.y[-1] for trace in race.plot(dataset="line").data if trace.name]
    assert ends == pytest.approx(race.medians().query("dataset == 'line'")["final score"].tolist())


def test_it_shows_itself_and_its_report_with_names_as_text(race, boems, tmp_path):
    race.save(tmp_path / "race.jsonl")
    assert boems("report", tmp_path / "race.jsonl", "--out", tmp_path / "race.html").exit_code == 0
    for page in (race._repr_html_(), (tmp_path / "race.html").read_text(encoding="utf-8")):
        assert numeral(race.differences()["upper"][0]) in page and "&lt;b&gt;wave" in page and "<b>wave" not in page
    assert load_comparison(tmp_path / "race.jsonl").table().equals(race.table())


def test_an_interrupt_keeps_the_evaluations_and_it_can_go_on(race, monkeypatch):
    def interrupted(log, workers):
        yield from race._log.records[:18]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.warns(match="Stopped with 18 evaluations kept"):
        patch.setitem(PRODUCERS, "comparison", interrupted)
        stopped = compare(DATA, strategies=["boems", "cks:kernels=SE"], seeds=2, budget=4, holdout=0.2, workers=1)
    assert len(stopped.history) == 18 and "unfinished" in stopped.notes[0]
    assert stopped.resume(workers=1).table()["final score"].equals(race.table()["final score"])


def test_the_command_takes_seconds(boems):
    options = ("--strategies", "cks,random", "--seeds", 1, "--seconds", 0.2, "--workers", 1, "--json")
    searches = json.loads(boems("compare", "sample:nile", *options).stdout)
    assert len(searches) == 2 and all(one["seconds"] <= 0.2 or one["evaluations"] == 1 for one in searches)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"datasets": DATA["line"]}, "dict of pairs"), ({"sedes": 2}, "Did you mean 'seeds'"), ({"seeds": 0}, "seeds")],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(**{"datasets": DATA} | arguments)
