import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from boems_core import InputError, Optimizer
from boems_core.gp.acquisition import ACQUISITIONS
from boems_core.lab.bayesopt.space import Space

LAB = {"temp": (40, 120), "ph": (4, 9), "catalyst": ["Ni", "Cu", "Pd"]}
WAYS = [{"method": method} for method in ("tpe", "random", "grid")] + [{"acquisition": a} for a in ACQUISITIONS]


def true_yield(rows):
    return 80 * np.exp(-(((rows["temp"] - 95) / 30) ** 2) - ((rows["ph"] - 7) / 2) ** 2) + 6 * (
        rows["catalyst"] == "Pd"
    )


@pytest.fixture(scope="module")
def experiments():
    rng = np.random.default_rng(0)
    columns = {"temp": rng.uniform(40, 120, 30), "ph": rng.uniform(4, 9, 30), "catalyst": LAB["catalyst"] * 10}
    return pd.DataFrame(columns).assign(result=lambda rows: true_yield(rows) + rng.normal(0, 4, 30))


def told(experiments, **way):
    optimizer = Optimizer(LAB, **{"direction": "maximize"} | way)
    optimizer.tell(experiments, experiments["result"])
    return optimizer


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_points_under_way_keep_apart(experiments, way):
    optimizer = told(experiments, **way)
    points = [*optimizer.ask(3), optimizer.ask(), optimizer.ask()]
    assert optimizer.pending == points
    assert pdist([Space.of(LAB).encode(point) for point in points], "chebyshev").min() > 0.05


@pytest.mark.parametrize("method", ["gp", "tpe", "random", "grid"])
def test_a_batch_in_a_crowded_or_exhausted_space_has_no_point_twice(method):
    line = Optimizer({"x": (0, 1)}, method)
    line.tell([{"x": x} for x in np.linspace(0, 1, 8)], np.linspace(-1, 1, 8) ** 2)
    assert np.diff(np.sort([point["x"] for point in line.ask(20)])).min() > 0.01
    few = Optimizer({"n": (1, 4, "int")}, method, initial=2)
    few.tell([{"n": n} for n in range(1, 5)], [4, 1, 2, 3])
    assert sorted(point["n"] for point in few.ask(4)) == [1, 2, 3, 4]


def test_a_rounded_trial_answers_the_point_that_was_asked_for(experiments):
    optimizer = told(experiments)
    first, second = optimizer.ask(2)
    optimizer.tell(first | {"temp": round(first["temp"]), "ph": round(first["ph"], 1)}, 80)
    assert optimizer.pending == [second]


@pytest.mark.parametrize("way", [{}, {"method": "tpe", "direction": "minimize"}], ids=str)
def test_a_prediction_is_in_the_users_units_and_ignores_failures_and_pending_points(experiments, way):
    optimizer = told(experiments, **way)
    mean, std = optimizer.predict(experiments)
    assert np.mean(abs(mean - true_yield(experiments)) < 2 * std) > 0.8 and std.max() < 6
    point = experiments[list(LAB)].iloc[0].to_dict()
    optimizer.tell(point, None)
    optimizer.ask()
    assert optimizer.predict(point) == pytest.approx((mean[0], std[0]))


def test_the_history_is_what_was_told(experiments):
    assert list(Optimizer(LAB).history) == [*LAB, "value"]
    pd.testing.assert_frame_equal(told(experiments).history, experiments.rename(columns={"result": "value"}))


def test_a_bad_batch_is_refused_whole(experiments):
    optimizer = Optimizer(LAB)
    for points, values in [(experiments, [1, 2]), (experiments[:2], [1, "high"]), (experiments[["ph"]], [1] * 30)]:
        with pytest.raises(InputError):
            optimizer.tell(points, values)
    for call in (lambda: optimizer.ask(0), lambda: optimizer.ask(2.5), lambda: optimizer.predict(experiments)):
        with pytest.raises(InputError):
            call()
    assert not optimizer.trials and not optimizer.pending
