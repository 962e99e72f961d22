"""What the Optimize page says of a function and of the methods."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boems_core.lab.bayesopt.contest import HeatResult, standings, verdict
from boems_core.lab.bayesopt.formula import parse_formula
from boems_core.lab.bayesopt.objectives import PRESETS, Preset
from boems_core.lab.bayesopt.optimum import true_optimum
from boems_core.lab.teaching.stepping import Walk
from boems_core.plots.optimization import function_figure, guide_figure


@pytest.mark.parametrize(
    ("name", "published"),
    [("Branin (2-D)", 5 / (4 * np.pi)), ("Six-hump camel (2-D)", -1.0316285), ("Forrester", -6.02074)],
)
def test_the_true_optimum_is_the_published_one(name, published):
    assert true_optimum(PRESETS[name].objective()) == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize(
    ("formula", "least"),
    [
        ("1/x", None),
        ("log x", None),
        ("tan x", None),
        ("1/(x - 0.3)", None),
        ("sqrt(abs(x - 0.3))", 0),
        ("floor x", -2),
    ],
)
def test_a_pole_has_no_optimum_but_a_cusp_or_a_step_has(formula, least):
    assert true_optimum(Preset(formula, ((-2, 2),), "minimize").objective()) == least


@pytest.mark.parametrize(
    ("typed", "read"), [("e^2x", "(e^2) * x"), ("-x^2", "-(x^2)"), ("sin 3x cos x^2", "sin(3 * x) * cos(x^2)")]
)
def test_a_formula_is_shown_as_it_was_read(typed, read):
    assert parse_formula(typed).text == read


FORMULAS = st.recursive(
    st.sampled_from(["x", "2", "pi", "0.5"]),
    lambda parts: (
        st.builds("{}{}{}".format, parts, st.sampled_from("+-*/^"), parts)
        | st.builds(str.format, st.sampled_from(["({})", "-{}", "sin({})"]), parts)
    ),
    max_leaves=6,
)


@given(FORMULAS)
def test_what_is_shown_reads_as_the_same_function(text):
    formula, point = parse_formula(f"x+{text}"), {"x": np.array([0.3, 1.7, -2.0])}
    np.testing.assert_array_equal(parse_formula(formula.text)(point), formula(point))


def walk_of(preset, steps=0, **options):
    walk = Walk.begun(preset.objective(), {"method": "gp", "seed": 0} | options)
    for _ in range(steps):
        walk = walk.after()
    return walk


def test_a_noisy_best_is_called_a_reading_and_comes_with_its_true_value():
    walk = walk_of(PRESETS["False peak"]).through([{"x": -0.359}] * 8)
    assert walk.best.value > walk.optimum
    assert all(
        words in walk.outcome(True) for words in ("noise of ±0.2", "true value there is 0.5004", "optimum is 0.5004")
    )
    assert "true" not in walk.outcome(False)


def test_a_failed_trial_is_marked_and_counted():
    walk = walk_of(Preset("sqrt x", ((-1, 1),), "minimize")).through([{"x": -0.5}, {"x": 0.25}])
    marks = next(trace for trace in function_figure(walk).to_dict()["data"] if trace["name"] == "failed")
    assert "1 of 2 trials failed" in walk.outcome(False) and marks["marker"]["symbol"] == "x"


def test_when_minimizing_the_bound_is_the_lower_one_in_the_functions_units():
    walk = walk_of(PRESETS["Forrester"], 2, acquisition="ucb")
    (mean, std), bound = walk.belief, walk.guides["lower confidence bound"][: len(walk.places)]
    assert bound == pytest.approx(mean - 2 * std) and walk.reason == "where the lower confidence bound is lowest"
    assert walk.next_point["x"] == pytest.approx(walk.axes[0][bound.argmin()], abs=0.01)


def test_the_leader_is_named_on_shared_seeds_with_what_chance_could_do():
    results = [HeatResult(name, [value + seed], 0.1) for seed in range(6) for name, value in (("tpe", 1), ("gp", 0))]
    assert verdict(results, "minimize").startswith(
        "Gaussian process leads, with a median true value of 2.5 against 3.5"
    )
    assert "more than chance" in verdict(results, "minimize") and verdict(results, "maximize").startswith("TPE leads")
    assert "3 of 3 seeds, which could be chance" in verdict(results[:7], "minimize")
    assert [row["seeds"] for row in standings(results[:7], "minimize")] == [3, 3]


@pytest.mark.parametrize("method", ["gp", "tpe"])
def test_the_star_is_the_best_drawn_candidate_and_the_heading_claims_no_more(method):
    walk, reasons = Walk.begun(Preset("x^2", ((-2, 2),), "maximize").objective(), {"method": method, "seed": 0}), set()
    for _ in range(12):
        if walk.guides:
            *_, curve, dots, star = guide_figure(walk).data
            assert star.y[0] == pytest.approx(max(dots.y)) and star.x[0] == pytest.approx(dots.x[np.argmax(dots.y)])
            assert curve.name.startswith("log") or method == "tpe" or star.y[0] > 0.04 * max(curve.y)
            assert not walk.reason.startswith("where the") or star.y[0] >= 0.98 * max(curve.y)
            reasons.add(walk.reason)
        walk = walk.after()
    assert any(("has been tried" if method == "gp" else "24 random draws") in reason for reason in reasons)


def test_a_flat_curve_is_not_called_highest():
    objective = Preset("x^2", ((-2, 2),), "maximize").objective()
    walk = Walk(objective, {"method": "gp", "seed": 0, "kernel": "C"}, ({"x": -1.0}, {"x": 0.5}, {"x": 1.5}))
    assert walk.reason.endswith("about the same")
