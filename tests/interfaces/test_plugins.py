"""A kernel or a strategy from outside is the equal of ours."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from apptests import after_jobs, charts, control, upload

from boems_core import (
    PER,
    SE,
    InputError,
    Kernel,
    Strategy,
    compare,
    fit_kernel,
    load_run,
    load_sample,
    register_kernel,
    register_strategy,
    search_groups,
    search_kernels,
)
from boems_core.base.plugins import LOADED, run_plugin_file
from boems_core.explain.gpy_script import gpy_script
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.simplify import simplify
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.runs.execution.workers import Workers
from boems_core.runs.log import LOCAL_OWNER
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import STRATEGIES

COSINE, GREEDY = (Path(__file__).parents[2] / "docs" / "plugins" / name for name in ("cosine.py", "greedy.py"))
T = np.arange(120)
WAVE = np.sin(2 * np.pi * T / 7.3) + np.random.default_rng(0).normal(0, 0.2, 120)
WITH_COSINE = "SE,PER,COS,MAT12,LIN,C"


def forget():
    LOADED.clear()
    BASE_KERNELS.pop("COS", None)
    STRATEGIES.pop("greedy", None)


class Listed:
    def __init__(self, *answers):
        self.left, self.told = list(answers or ["SE", "LIN", "RQ"]), []

    def ask(self, rng):
        return self.left.pop(0) if self.left else None

    def tell(self, evaluation):
        self.told.append(evaluation.kernel)


def test_cks_as_a_plugin_ties_with_ours_over_five_seeds():
    run_plugin_file(GREEDY)
    x, y = load_sample("airline")
    history = compare({"airline": (x[:48], y[:48])}, ["greedy", "cks"], seeds=5, budget=10, workers=1).history
    theirs, ours = (history.loc[history["strategy"] == name, ["seed", "kernel", "score"]] for name in ("greedy", "cks"))
    assert theirs.values.tolist() == ours.values.tolist() and len(ours) == 50
    assert ours.groupby("seed")["kernel"].agg(tuple).nunique() > 1


def test_the_cosine_is_found_on_two_workers_and_described_as_a_cycle(pool):
    run_plugin_file(COSINE)
    dataset, settings = load_dataset(Arrays(T, WAVE)), SearchSettings(kernels=WITH_COSINE, budget=16)
    result = run_search(dataset, settings, Workers(pool).map)
    run = search_kernels(T, WAVE, kernels=WITH_COSINE, budget=16, workers=1)
    assert [one.score for one in result.evaluations] == pytest.approx(run.history["score"].tolist())
    assert run.best.kernel == "COS" and (period := run.best.parameters["COS.period"]) == pytest.approx(7.3, rel=0.01)
    assert run.description[0].startswith(f"A cycle of {period:.2f}")
    assert kernel_text(simplify(parse_kernel("COS*C + COS*WN"))) == "COS"


def test_a_kernel_that_is_registered_again_reaches_the_workers_anew(pool):
    for rate in (1, 2):
        register_kernel("FADE", lambda distance: np.exp(-rate * distance))  # noqa: B023
        asked = Workers(pool).map(Kernel("FADE"), [[0, 1]] * 4)
        assert [matrix[0, 1] for matrix in asked] == pytest.approx([np.exp(-rate)] * 4)


def test_a_run_resumes_with_its_plugins_and_names_them_when_they_lack(boems, tmp_path):
    pd.DataFrame({"t": T, "y": WAVE}).to_csv(data := tmp_path / "wave.csv", index=False)
    both, run = ["--plugin", COSINE, "--plugin", GREEDY], tmp_path / "run.jsonl"
    search = ["search", data, "--strategy", "greedy", "--kernels", "SE,COS", "--workers", 1, "--json", *both]
    whole = json.loads(boems(*search, "--budget", 6).stdout)
    boems(*search, "--budget", 3, "--out", run)
    for given, lacking in (([], "strategy greedy, from the plug-in greedy.py"), (both[2:], "kernel COS, from")):
        forget()
        refused = boems("resume", run, *given)
        assert refused.exit_code == 2 and lacking in refused.stderr and "--plugin" in refused.stderr
        assert "damaged" not in refused.stderr
    resumed = json.loads(boems("resume", run, "--budget", 6, "--workers", 1, "--json", *both).stdout)
    assert [(e["kernel"], e["score"]) for e in resumed["history"]] == [
        (e["kernel"], e["score"]) for e in whole["history"]
    ]


def test_a_run_needs_only_the_plugins_that_it_used(tmp_path):
    run_plugin_file(COSINE)
    search_kernels(T, WAVE, "cks", budget=1).save(tmp_path / "plain.jsonl")
    search_kernels(T, WAVE, Listed("SE", "COS")).save(tmp_path / "own.jsonl")
    forget()
    assert load_run(tmp_path / "plain.jsonl").best.kernel == "SE"
    with pytest.raises(InputError, match=r"needs the kernel COS, from the plug-in cosine\.py"):
        load_run(tmp_path / "own.jsonl")


def test_groups_and_updates_keep_their_plugins():
    run_plugin_file(COSINE), run_plugin_file(GREEDY)
    rows = pd.DataFrame({"who": np.repeat(["a", "b"], 60), "t": np.tile(T[:60], 2), "y": WAVE})
    settings = {"strategy": "greedy", "kernels": "SE,COS", "budget": 2, "workers": 1}
    groups = search_groups(rows[rows["t"] < 50], by="who", x="t", y="y", **settings).update(rows, 1, workers=1)
    assert all("COS" in groups[name].best.kernel for name in "ab")


def test_numerical_derivatives_give_the_fit_of_exact_ones():
    register_kernel("MINE", lambda distance, lengthscale: np.exp(-0.5 * (distance / lengthscale) ** 2))
    mine, ours = (fit_kernel(T, WAVE, name) for name in ("MINE", "SE"))
    assert mine.score == pytest.approx(ours.score, abs=1e-6)
    assert mine.intervals["MINE.lengthscale"] == pytest.approx(ours.intervals["SE.lengthscale"], rel=1e-3)


def test_a_plugins_kernel_has_a_twin_in_gpy(tmp_path):
    run_plugin_file(COSINE)
    model = fit_kernel(T[:40], WAVE[:40], "COS*SE")
    assert model.to_gpy().log_likelihood() == pytest.approx(40 * model.log_likelihood, rel=1e-4)
    assert model.to_gpy().checkgrad()
    (script := tmp_path / "model.py").write_text(gpy_script(model), encoding="utf-8")
    assert runpy.run_path(str(script))["predict"]([41])[0] == pytest.approx(model.predict([41])[0], rel=1e-4)


def test_a_strategys_text_is_fitted_as_fit_kernel_fits_it():
    x, y = load_sample("airline")
    asked = search_kernels(x, y, Listed("LIN*PER + SE", SE() + PER()), workers=1).history["score"][1]
    assert asked == pytest.approx(fit_kernel(x, y, "SE + PER").score, abs=0.01)


def test_a_repeat_is_told_in_order_and_costs_nothing():
    strategy = Listed("SE", "SE", ["LIN + SE", "SE", "SE + LIN", "RQ"], "SE(lengthscale=90)")
    run = search_kernels(T[:30], WAVE[:30], strategy, budget=4, workers=1)
    assert run.history["kernel"].tolist() == ["SE", "LIN + SE", "RQ", "SE"]
    assert strategy.told == ["SE", "SE", "LIN + SE", "SE", "LIN + SE", "RQ", "SE"]
    assert len(search_kernels(T[:30], WAVE[:30], Listed(*["SE"] * 5000, "RQ")).history) == 1


def test_a_class_that_asks_and_tells_can_be_registered_and_resumed():
    register_strategy("listed", Listed)
    run = search_kernels(T[:30], WAVE[:30], Listed, budget=2, callback=lambda evaluation: 7).resume(9)
    assert run.history["kernel"].tolist() == Listed().left and not run.notes


def test_a_strategy_may_propose_text_objects_and_trees():
    class Mixed(Strategy):
        def propose(self, rng):
            return ["SE", "RQ", PER() + SE(), self.best.tree * self.grammar.bases[-1]]

    kernels = search_kernels(T[:30], WAVE[:30], Mixed, budget=4, workers=1).history["kernel"]
    assert kernels.tolist() == ["SE", "RQ", "PER + SE", "SE*LIN"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("pass", "adds nothing"),
        ("1 / 0", "at line 3. ZeroDivisionError"),
        ("def", "SyntaxError"),
        ("register_kernel('SE', lambda d: np.exp(-d))", "built in"),
        ("register_kernel('A_1', lambda d: np.exp(-d))", "letters and digits"),
        ("register_kernel('A', lambda d: 2 * np.exp(-d))", "1 at distance 0"),
        ("register_kernel('A', lambda d: 1.0 * (d < 1))", "no covariance"),
        ("register_kernel('A', lambda d: np.sin(d) / d)", "finite"),
        ("register_kernel('A', lambda d: max(0, 1 - d))", "array of distances"),
        ("register_kernel('A', lambda d, variance: np.exp(-d))", "can't be called 'variance'"),
        ("register_strategy('cks', Strategy)", "built in"),
        ("register_strategy('mine', Strategy)", "needs a method propose"),
    ],
)
def test_a_bad_plugin_gets_one_plain_message(boems, tmp_path, code, cause):
    imports = "import numpy as np\nfrom boems_core import Strategy, register_kernel, register_strategy"
    (path := tmp_path / "bad.py").write_text(f"{imports}\n{code}\n")
    result = boems("search", "sample:nile", "--plugin", path)
    assert result.exit_code == 2 and "bad.py" in result.stderr and cause in result.stderr and not LOADED


def test_the_pages_offer_them_and_search_with_them(open_app, runtime, plain):
    run_plugin_file(COSINE), run_plugin_file(GREEDY)
    app = open_app("explore", source="Upload", strategy="greedy", kernels="LIN,COS", budget="2")
    upload(app, "wave.csv", pd.DataFrame({"t": T[:40], "y": WAVE[:40]}).to_csv(index=False))
    after_jobs(control(app.button, "Start").click().run())
    log = runtime.view_run(runtime.list_runs(LOCAL_OWNER)[0].id).log
    assert (log.settings.strategy, log.result.best.kernel) == ("greedy", "COS") and charts(app)
    assert STRATEGIES["greedy"].summary in plain(app.caption)
