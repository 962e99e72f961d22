import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from examples import seasonal, series, table

from boems_core import fit_kernel, search_kernels
from boems_core.explain.components import decompose
from boems_core.explain.effects import effects_of
from boems_core.explain.gpy_script import gpy_script
from boems_core.explain.residuals import Residuals
from boems_core.explain.sentences import describe
from boems_core.plots.report import report_html
from boems_core.reading.samples import load_sample
from boems_core.search.result import fit_model, run_search
from boems_core.search.settings import SearchSettings

MODELS = [
    (seasonal(), "(LIN + SE)*(PER + C) + WN*LIN", "none"),
    (seasonal(), "CP(SE + PER, LIN)*MAT32 + RQ", "log"),
    (table(), "(SE_1 + LIN_2)*(CAT_4 + MAT52_3) + MAT12_1", "none"),
]


def fitted(data, kernel, transform="none"):
    return fit_model(data, kernel, SearchSettings(transform=transform)).best


@pytest.mark.parametrize(("data", "kernel", "transform"), MODELS)
def test_components_and_the_offset_add_up_to_the_fit(data, kernel, transform):
    model, x = fitted(data, kernel, transform), np.vstack([data.x, data.x + np.eye(data.x.shape[1])[0] * 2.3])
    parts = decompose(model)
    total = parts.offset + sum(part.at(x)[0] for part in parts.components)
    assert (np.exp(total) if transform == "log" else total) == pytest.approx(model.predictive(x).median, abs=1e-7)
    shares = [part.share for part in parts.components]
    assert shares == sorted(shares, reverse=True) and 0 <= parts.noise_share < 0.05


@pytest.mark.parametrize(("data", "kernel", "transform"), MODELS)
def test_the_gpy_script_runs_and_predicts_the_same(data, kernel, transform):
    model, script = fitted(replace(data, target='"""; 1/0 #'), kernel, transform), {"__name__": "exported"}
    exec(gpy_script(model), script)
    x = data.x[::5] + np.eye(data.x.shape[1])[0] * 0.7
    ours = model.predictive(x)
    assert np.array(script["predict"](x)) == pytest.approx(np.array([ours.mean, ours.std]), rel=1e-5)
    assert "boems_core" not in gpy_script(model)


@pytest.mark.parametrize(
    ("sample", "budget", "patterns"),
    [
        ("mauna", 6, ["A rising trend", r"A cycle of 1\.00 year"]),
        ("airline", 50, [r"A cycle of 1\.00 year whose size grows"]),
        ("nile", 50, ["A level shift around 1899, down by"]),
    ],
)
def test_the_sentences_name_what_is_known_of_the_samples(sample, budget, patterns):
    sentences = "\n".join(describe(run_search(load_sample(sample), SearchSettings(budget=budget)).best))
    assert all(re.search(pattern, sentences) for pattern in patterns), sentences


@pytest.mark.parametrize(("memory", "is_cycle"), [(0.1, False), (5, True)])
def test_a_cycle_that_is_forgotten_before_it_comes_round_is_not_called_one(memory, is_cycle):
    sentences = describe(fitted(seasonal(), f"PER(period==1)*SE(lengthscale=={memory})"))
    assert ("cycle" in sentences[0]) == is_cycle


@pytest.mark.parametrize("factor", ["", "*LIN", "*SE(lengthscale==90)"])
def test_a_damped_trend_is_told_by_how_long_its_slope_lasts(factor):
    wave = series(np.sin(np.arange(80) / 6) + np.random.default_rng(0).normal(0, 0.05, 80))
    assert "slope fades over about 3.6" in describe(fitted(wave, f"DAMP(lengthscale==30){factor}"))[0]


def test_noise_is_called_noise():
    noise = series(np.random.default_rng(0).normal(size=100))
    assert describe(run_search(noise, SearchSettings(budget=20)).best)[0].startswith("No structure")


def test_importances_and_effects_find_the_inputs_that_act():
    model = fitted(table(120), "SE_1 + SE_2*CAT_4 + SE_3")
    shares = {one.dim: one.importance**2 / model.dataset.y.var() for one in effects_of(model)}
    effect = effects_of(model)[0].curve()
    assert next(iter(shares)) == 0 and shares[2] < 0.01 < shares[1]
    assert np.ptp(effect.mean - 3 * np.sin(effect.grid)) < 0.3
    assert any(text.startswith("An effect of dose") and "where site is" in text for text in describe(model))


def test_the_checks_notice_a_missed_cycle_and_an_outlier_and_nothing_else():
    data = seasonal(96)
    sound = Residuals(fitted(data, "LIN + PER"))
    assert not sound.findings and not len(sound.unlikely)
    assert re.search(r"A cycle of about 1\.00 year is left", " ".join(Residuals(fitted(data, "LIN")).findings))
    spiked = replace(data, y=data.y + 4 * (np.arange(96) == 40))
    assert Residuals(fitted(spiked, "LIN + PER")).unlikely.tolist() == [40]


@pytest.mark.parametrize("data", [seasonal(), table()], ids=["series", "table"])
def test_the_report_keeps_a_users_text_as_text(data):
    name = "</script><img src=x>"
    named = replace(data, name=name, target=name, inputs=(replace(data.inputs[0], name=name), *data.inputs[1:]))
    html = report_html(run_search(named, SearchSettings(budget=3, holdout=0.2)))
    assert "<img src=x>" not in html and "&lt;img src=x&gt;" in html
    assert not re.search(r"<(script|link)[^>]*(src|href)=\"?http", html)


def test_a_steady_and_a_changing_cycle_of_one_period_are_told_once():
    days, rng = np.arange(140), np.random.default_rng(0)
    y = np.sin(2 * np.pi * days / 7) * (3 + np.sin(days / 12)) + rng.normal(0, 0.1, len(days))
    model = fitted(series(y, 1, 0, "days"), "PER(period==7d) + PER(period==7d)*SE(lengthscale==20d)")
    [told] = [sentence for sentence in describe(model) if "7.00 days" in sentence]
    assert "changing shape over about 20.0 days" in told and decompose(model).components[0].share > 0.99


def test_the_checks_name_the_lag_at_which_errors_are_alike():
    shocks = np.random.default_rng(0).normal(size=203)
    finding = Residuals(fitted(series(shocks[3:] + shocks[:-3]), "C")).checks["no autocorrelation"]
    assert re.search(r"errors 3 rows apart have a correlation of 0\.[45]", finding)


def test_a_switch_is_told_by_what_turning_it_on_does():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"size": rng.uniform(0, 1, 60), "strike": rng.integers(2, size=60).astype(float)})
    y = pd.Series(10 + rows["size"] - 4 * rows["strike"] + rng.normal(0, 0.05, 60), name="sales")
    told = " ".join(fit_kernel(rows, y, "LIN_1 + LIN_2 + C", transform="none").description)
    assert re.search(r"is (4\.0|3\.9)\S* ± \S+ lower at 1 than at 0", told)


def test_the_lowest_day_of_a_shop_that_closes_is_told_apart_from_its_closed_days():
    days = pd.date_range("2024-01-01", periods=140)
    y = np.array([50, 30, 50, 55, 60, 80, 0])[days.day_of_week] * np.random.default_rng(0).normal(1, 0.02, 140)
    told = " ".join(search_kernels(days, np.abs(y), budget=1, workers=1).best.description)
    assert "lowest on Tuesdays, apart from the times when it is always 0" in told
