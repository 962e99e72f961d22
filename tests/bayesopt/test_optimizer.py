import math

import numpy as np
import pytest
from scipy import integrate, stats

from boems_core import InputError, Optimizer
from boems_core.gp.acquisition import ACQUISITIONS, log_expected_improvement
from boems_core.lab.bayesopt.contest import Heat, run_heat
from boems_core.lab.bayesopt.objectives import PRESETS
from boems_core.lab.tune.tuning import AUTOMATIC_METHODS

SPACE = {"rate": (1e-4, 1, "log"), "depth": (1, 9, "int"), "shift": (-2, 2), "kind": ["a", "b", "c"]}
WAYS = [{"method": method} for method in AUTOMATIC_METHODS if method != "gp"]
WAYS += [{"acquisition": name} for name in ACQUISITIONS]


def loss(point):
    return (math.log10(point["rate"]) + 2) ** 2 + (point["depth"] - 6) ** 2 / 9 + (point["kind"] != "b")


def run(optimizer, objective, trials):
    for _ in range(trials):
        point = optimizer.ask()
        optimizer.tell(point, objective(point))
    return optimizer


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_points_are_new_in_range_and_decided_by_the_seed(way):
    first, again, other = (run(Optimizer(SPACE, seed=seed, **way), loss, 12).trials for seed in (1, 1, 2))
    assert first == again != other
    assert len({tuple(point.values()) for point, _ in first}) == 12
    for point, _ in first:
        assert 1e-4 <= point["rate"] <= 1 and type(point["depth"]) is int and point["kind"] in "abc"


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize("values", [[None, math.nan, math.inf], [1.0], [1.0, None, 1e100]], ids=str)
def test_failures_ties_and_repeats_do_not_break_it(way, values):
    optimizer = Optimizer({"x": (0, 1), "n": (0, 2, "int")}, **way)
    for trial in range(9):
        optimizer.tell({"x": 0.5, "n": 1} if trial < 4 else optimizer.ask(), values[trial % len(values)])
    assert 0 <= optimizer.ask()["x"] <= 1
    if 1.0 in values:
        assert optimizer.best.value == 1.0
    else:
        with pytest.raises(InputError, match="No trial has succeeded"):
            _ = optimizer.best


@pytest.mark.parametrize("acquisition", ACQUISITIONS)
def test_each_acquisition_finds_a_maximum(acquisition):
    optimizer = Optimizer({"x": (-3, 3)}, direction="maximize", acquisition=acquisition, noise=0)
    reach = 0.3 if acquisition == "pi" else 0.1  # it seeks no gain smaller than its margin
    assert run(optimizer, lambda p: -((p["x"] - 1.2) ** 2), 12).best.point["x"] == pytest.approx(1.2, abs=reach)


@pytest.mark.parametrize("method", ["gp", "tpe"])
def test_a_model_beats_random_search(method):
    def typical(name):
        return np.median([run(Optimizer(SPACE, name, seed=seed), loss, 30).best.value for seed in range(3)])

    assert typical(method) < typical("random")


def test_the_gp_escapes_the_false_peak():
    objective = PRESETS["False peak"].objective()
    assert np.median([run_heat(Heat(objective, "gp", 12, seed)).true_values[-1] for seed in range(5)]) > 0.4


def test_a_kernel_of_ones_own_is_used():
    def wave(point):
        return np.sin(2 * np.pi * point["x"]) + point["x"] / 20

    optimizer = Optimizer({"x": (0, 10)}, kernel="PER(period==1) + LIN", noise=0)
    assert run(optimizer, wave, 12).best.point["x"] == pytest.approx(0.75, abs=0.05)


def test_points_asked_for_together_differ():
    optimizer = run(Optimizer({"x": (0, 1)}), lambda point: point["x"] ** 2, 5)
    assert len({optimizer.ask()["x"] for _ in range(4)}) == 4


@pytest.mark.parametrize("mean", [2.0, 0.0, -1.5, -9.0])
def test_expected_improvement_is_its_integral(mean):
    expected = integrate.quad(lambda f: f * stats.norm.pdf(f, mean, 0.8), 0, 12, epsabs=0)[0]
    assert log_expected_improvement(mean, 0.8, 0.0) == pytest.approx(math.log(expected), rel=1e-6)


def test_expected_improvement_never_goes_flat():
    values = log_expected_improvement(-np.logspace(-1, 8, 500), 1.0, 0.0)
    assert np.isfinite(values).all() and (np.diff(values) < 0).all()


@pytest.mark.parametrize("space", [{}, {"x": (1, 0)}, {"x": (0, 1, "log")}, {"x": []}, {"x": (0, math.inf)}], ids=str)
def test_a_bad_space_is_refused(space):
    with pytest.raises(InputError):
        Optimizer(space)
