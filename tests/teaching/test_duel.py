import numpy as np
import pytest

from boems_core.lab.teaching.building import typed
from boems_core.lab.teaching.canvas import Canvas
from boems_core.lab.teaching.duel import DRAW, RULES, Duel
from boems_core.plots.sketch import model_figure
from boems_core.search.result import run_search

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
