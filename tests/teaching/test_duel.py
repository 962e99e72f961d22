import numpy as np
import pytest

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.lab.teaching.building import typed
from boems_core.lab.teaching.canvas import Canvas
from boems_core.lab.teaching.duel import DRAW, RULES, Duel
from boems_core.plots.sketch import model_figure
from boems_core.search.result import fit_model, run_search

_X = np.sort(np.random.default_rng(1).uniform(0, 10, 12))
CANVAS = Canvas.drawn(zip(_X, 2 * np.sin(2 * np.pi * _X / 0.9) + 0.05 * np.cos(37 * _X), strict=True))


@pytest.fixture(scope="module")
def result():
    return run_search(CANVAS.data, RULES)


def test_a_period_that_was_set_by_hand_is_kept(result):
    duel = Duel.of(typed("PER(period=0.9, lengthscale=2)", CANVAS).with_noise_std(0.05), result)
    assert duel.yours.parameters["PER.period"] == pytest.approx(0.9, rel=0.01) and duel.lead > -DRAW


def test_the_rival_has_the_highest_score(result):
    assert Duel.of(typed("SE", CANVAS), result).rival.score == max(one.score for one in result.ranked)


def test_a_cycle_is_drawn_as_a_curve_beyond_the_points(result):
    model = Duel.of(typed("PER(period=0.9)", CANVAS), result).yours
    mean = next(trace for trace in model_figure(model, CANVAS).data if trace.name == "mean")
    assert np.diff(mean.x).max() < 0.9 / 10 and max(mean.x) > _X.max()
    assert np.allclose(mean.y, model.predictive(np.array(mean.x)[:, None]).mean)


@pytest.mark.parametrize("is_even", [False, True], ids=["few points", "an alias on even steps"])
def test_the_true_period_does_not_lose(is_even):
    rng = np.random.default_rng(11 * is_even)
    x = 4.0 * np.arange(60) if is_even else np.sort(rng.uniform(0, 10, 8)).round(2)
    y = 2 * np.sin(2 * np.pi * x / 5.7) + rng.normal(0, 0.2 if is_even else 0.1, len(x))
    canvas = Canvas.of(Dataset(x[:, None], y, (Column("x"),), time_input=0))
    assert Duel.of(typed("PER(period=5.7)", canvas), run_search(canvas.data, RULES)).lead > 0


def test_the_same_model_draws():
    x = np.linspace(0, 10, 30) ** 1.1 / 1.26
    canvas = Canvas.drawn(
        zip(x, np.sin(2 * np.pi * x / 2.5) + np.random.default_rng(0).normal(0, 0.1, 30), strict=True)
    )
    assert abs(Duel.of(typed("PER(period=2.5)", canvas), fit_model(canvas.data, "PER", RULES)).lead) < DRAW
