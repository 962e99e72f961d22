import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from boems_core import fit_kernel, load_run, search_kernels
from boems_core.explain.effects import effects_of
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.search.result import fit_model
from boems_core.search.settings import SearchSettings

ROWS, AHEAD = 240, 12


def hourly(effect, seed=0):
    rng, hours = np.random.default_rng(seed), np.arange(ROWS + AHEAD)
    driver, idle = lfilter([0.6], [1, -0.8], rng.normal(size=(2, len(hours))))
    x = pd.DataFrame({"time": pd.date_range("2024-03-04", periods=len(hours), freq="h"), "heat": driver, "idle": idle})
    y = 20 + np.cos(2 * np.pi * hours / 24) + effect(driver, hours) + rng.normal(0, 0.2, len(hours))
    return x, y, search_kernels(x[:ROWS], y[:ROWS], budget=2, workers=1, transform="none")


@pytest.mark.parametrize(
    ("effect", "delays"),
    [
        (lambda heat, hours: heat**2, []),
        (lambda heat, hours: 2 * np.roll(heat, 5), [(1, 5, 0.0)]),
        (lambda heat, hours: lfilter([0, 0.9], [1, -0.7], heat), [(1, 1, 0.7)]),
        (lambda heat, hours: heat * (1 + np.sin(2 * np.pi * hours / 24)), []),
    ],
    ids=["bent", "late", "lingering", "by the hour"],
)
def test_the_first_models_forecast_a_planted_effect_also_from_their_file(effect, delays, tmp_path):
    x, y, run = hourly(effect)
    run.save(tmp_path / "run.jsonl")
    stored = load_run(tmp_path / "run.jsonl")
    assert [(one.dim, one.steps, one.memory) for one in stored.best.scaling.delays] == delays
    assert np.sqrt(np.mean((stored.predict(x[ROWS:])[0] - y[ROWS:]) ** 2)) < 0.35


def numbers_in(pattern, run):
    return [float(one) for one in re.search(pattern.replace("#", r"(-?[\d.]+)"), " ".join(run.description)).groups()]


def predicted_at(run, x, heat, hour=None):
    """Averaged over the data's rows, with the input held at one value."""
    rows = x[:ROWS] if hour is None else x[:ROWS][x["time"][:ROWS].dt.hour == hour]
    return run.best.predict(rows.assign(heat=heat))[0].mean()


def test_the_sentence_on_a_turn_is_what_the_model_predicts():
    x, _, run = hourly(lambda heat, hours: -(heat**2))
    turn, left, first, right, last = numbers_in("highest near #, # ± \\S+ lower at # and # ± \\S+ lower at #\\.", run)
    at = partial(predicted_at, run, x)
    assert at(turn) > max(at(turn - 0.25), at(turn + 0.25))
    assert [at(turn) - at(first), at(turn) - at(last)] == pytest.approx([left, right], abs=0.1)
    [importance] = numbers_in("heat, typically ±#", run)
    spread = np.std([run.best.predict(x[:ROWS].assign(time=x["time"][0], idle=0.0))[0]])
    assert importance == pytest.approx(spread, rel=0.15)
    assert importance == pytest.approx(run.inputs.loc["heat", "importance"], rel=0.05)
    assert run.plot("inputs").data[0].text[0] == f"±{importance:g}" and not run.inputs.loc["idle", "clear"]


def test_the_sentences_on_the_hour_are_what_the_model_predicts():
    x, _, run = hourly(lambda heat, hours: -heat * (2 + np.sin(2 * np.pi * hours / 24)))
    at = partial(predicted_at, run, x)
    fall, start, end = numbers_in("falls with it, by # ± \\S+ from # to #\\. ", run)
    assert at(start) - at(end) == pytest.approx(fall, rel=0.1)
    pattern = "Against #, # makes it # ± \\S+ higher at #:00, and # ± \\S+ higher at #:00"
    low, high, most, best_hour, least, worst_hour = numbers_in(pattern, run)
    rises = [at(high, hour) - at(low, hour) for hour in range(24)]
    assert (np.argmax(rises), np.argmin(rises)) == (best_hour, worst_hour)
    assert [max(rises), min(rises)] == pytest.approx([most, least], abs=0.1)
    peak, trough = numbers_in("highest at #:00 and lowest at #:00", run)
    assert min(peak, 24 - peak) <= 2 and abs(trough - 12) <= 2


def test_an_effect_of_several_terms_is_held_against_all_of_a_rivals():
    rng, hours = np.random.default_rng(0), np.arange(120)
    x = pd.DataFrame({"time": pd.date_range("2024-03-04", periods=len(hours), freq="h"), "heat": rng.normal(size=120)})
    y = x["heat"] * (1 + 3 * np.sin(2 * np.pi * hours / 24)) + rng.normal(0, 0.2, len(hours))
    data = load_dataset(x.assign(y=y), ReadOptions(x=("time", "heat"), y="y"))
    model = fit_model(data, "SE_2 + PER_1(period==1d)*LIN_2", SearchSettings(transform="none")).best
    [alone], [rivalled] = (effects_of(replace(model, rival_fits=fits)) for fits in ((), (model.fit,)))
    assert rivalled.span == pytest.approx(alone.span, rel=0.05)


def test_a_few_far_rows_do_not_hide_what_an_input_clearly_does_among_the_others():
    rng = np.random.default_rng(0)
    area = np.append(rng.uniform(0, 2, 150), 30)
    x, y = pd.DataFrame({"area": area, "age": rng.normal(size=151)}), np.minimum(area, 2) + rng.normal(0, 0.1, 151)
    model = fit_kernel(x, y, "SE_1(lengthscale==2, variance==30) + LIN_2", transform="none")
    pattern = r"area, typically \S+ y rises with it, by ([\d.]+) ± \S+ from ([\d.]+) to ([\d.]+)\."
    rise, start, end = map(float, re.search(pattern, " ".join(model.description)).groups())
    assert 1.8 < end < 2.1 and rise == pytest.approx(end - start, abs=0.15)


def test_a_part_of_an_effect_that_comes_slowly_is_found_and_told_as_the_model_predicts_it():
    x, _, run = hourly(lambda heat, hours: 2 * heat + lfilter([0.08], [1, -0.96], heat))
    assert run.inputs.loc["heat", ["delay", "memory", "slow"]].tolist() == [0, 0.0, 0.5]
    ahead = pd.DataFrame({"time": pd.date_range(x["time"][ROWS], periods=150, freq="h"), "idle": 0.0})
    before, after = (run.best.predict(ahead.assign(heat=heat))[0] for heat in (0.0, 1.0))
    first, days = numbers_in("has #% of its effect in the first step, and 90% within # days", run)
    shares = (after - before) / (after - before)[-1]
    assert [shares[0], shares[round(24 * days) - 1]] == pytest.approx([first / 100, 0.9], abs=0.02)


def test_a_cycle_that_an_input_scales_is_told_as_it_is_in_usual_rows():
    x, _, run = hourly(lambda heat, hours: (heat + 5) * np.sin(2 * np.pi * hours / 24))
    usual = [predicted_at(run, x, x["heat"].mean(), hour) for hour in range(24)]
    size, *hours = numbers_in("lately # in y from trough to peak, highest at #:00 and lowest at #:00", run)
    assert hours == [np.argmax(usual), np.argmin(usual)] and size == pytest.approx(np.ptp(usual), rel=0.1)


def test_the_band_of_a_what_if_holds_a_corner():
    x, _, run = hourly(lambda heat, hours: 8 * np.maximum(heat, 0))
    heat = np.linspace(-0.55, 0.55, AHEAD)
    found = run.what_if(x[ROWS:].assign(heat=heat), x[ROWS:].assign(heat=-1.0)).table
    assert pd.Series(8 * np.maximum(heat, 0)).between(found["lower"], found["upper"]).mean() > 0.8
