import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from boems_core import load_run, search_kernels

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
