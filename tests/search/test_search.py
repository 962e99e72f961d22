from dataclasses import replace

import numpy as np
import pytest
from examples import seasonal, series, table, trees, with_random_values
from hypothesis import given, settings

from boems_core.base.errors import InputError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.task import FitTask
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import leaves
from boems_core.search.distances import Frobenius, Hellinger, PriorDraws
from boems_core.search.genetic import crossover
from boems_core.search.pruning import without
from boems_core.search.records import Origin, Proposal
from boems_core.search.result import fit_model, run_search
from boems_core.search.score_test import score_test
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies.auto import Auto
from boems_core.search.surrogate import Surrogate

X = np.linspace(-1.7, 1.7, 12)[:, None]


def proposals(*texts):
    return [Proposal(parse_kernel(text), Origin("test")) for text in texts]


@settings(max_examples=30)
@given(trees(), trees())
def test_crossover_loses_no_base_kernel_and_no_value(first, second):
    parents = [Proposal(with_random_values(tree, i), Origin("test")) for i, tree in enumerate((first, second))]
    children = crossover(*parents, np.random.default_rng(0))
    before, after = ({leaf for p in pair for leaf in leaves(p.tree)} for pair in (parents, children))
    assert before == after


def test_frobenius_is_the_mean_squared_difference_of_the_matrices():
    first, second = proposals("SE*PER", "LIN + RQ")
    draws = PriorDraws(X, 32, 16)
    expected = ((draws.matrices(first.tree) - draws.matrices(second.tree)) ** 2).sum(axis=(1, 2)).mean()
    assert Frobenius(X).between([first], [second])[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("distance", [Frobenius, Hellinger])
def test_the_surrogates_covariance_is_valid(distance):
    models = proposals("SE", "RQ", "PER", "LIN", "SE + SE", "LIN*PER", "SE*PER + LIN")
    squares = distance(X).between(models, models)
    assert np.allclose(np.diag(squares), 0, atol=1e-6)
    assert np.linalg.eigvalsh(np.exp(-squares / squares.mean())).min() > 0


def test_boems_starts_at_se_and_records_what_it_knew():
    evaluations = run_search(seasonal(36), SearchSettings("boems", budget=8)).evaluations
    assert evaluations[0].kernel == "SE"
    for evaluation in evaluations[1:]:
        improvements = [candidate.expected_improvement for candidate in evaluation.origin.candidates]
        assert improvements[0] == max(improvements) and len(improvements) > 1
    assert any(e.origin.operator in ("crossover", "mutation") and e.origin.parents for e in evaluations)


@pytest.mark.parametrize("strategy", ["auto", "cks"])
def test_an_evaluation_names_the_one_that_it_grew_from(strategy):
    result = run_search(seasonal(36), SearchSettings(strategy, budget=14))
    children = [e for e in result.evaluations if e.origin.parents and not e.origin.parent_spans]
    assert children and result.parent_of(result.evaluations[0]) is None
    for child in children:
        assert child.parent < child.index
        for record in (child, replace(child, parent=None)):
            assert result.parent_of(record).kernel == result.text(child.origin.parents[0])


def test_held_out_rows_touch_nothing():
    data, chosen = seasonal(48), SearchSettings(budget=8, holdout=0.25)
    spoiled = replace(data, y=np.concatenate([data.y[:36], -1e6 * data.y[36:]]))
    first, second = ([(e.kernel, e.score) for e in run_search(d, chosen).evaluations] for d in (data, spoiled))
    assert first == second


def test_auto_finds_no_structure_in_white_noise():
    result = run_search(series(np.random.default_rng(0).normal(size=80)), SearchSettings(budget=20))
    assert result.best.kernel == "C"


def test_auto_takes_logs_when_the_noise_multiplies():
    y = np.exp(np.arange(60) / 15 + np.random.default_rng(0).normal(0, 0.2, 60))
    assert run_search(series(y), SearchSettings(budget=6)).best.transform == "log"


def test_auto_prunes_an_input_that_explains_nothing():
    tree = run_search(table(90), SearchSettings(budget=20)).best.tree
    assert {leaf.dim for leaf in leaves(tree)} - {None} == {0, 1, 3}


def test_seconds_end_a_search():
    assert len(run_search(seasonal(), SearchSettings(seconds=0.001)).evaluations) == 1


@pytest.mark.parametrize(
    ("given_settings", "words"),
    [
        ({"budget": 5001}, "5,000"),
        ({"strategy": "best"}, "Choose from auto"),
        ({"kernels": "SE,FOO"}, "no base kernel 'FOO'"),
        ({"period": "1d"}, "two steps"),
        ({"holdout": 0.9}, "Hold out fewer"),
        ({"priors": {"PER.width": (1, 1)}}, "no parameter"),
    ],
)
def test_bad_settings_name_the_cause(given_settings, words):
    with pytest.raises(InputError, match=words):
        run_search(seasonal(), SearchSettings(**given_settings))


def test_the_score_test_foresees_what_a_fit_of_the_child_gains():
    parent = fit_model(seasonal(), "LIN + C")
    setup, start = parent.setup, parent.best_evaluation.as_parent
    gains = []
    for term in ("PER", "MAT12"):
        child = start.child(start.tree + parse_kernel(term), "test")
        fitted = fit(
            FitTask(setup.problem("none"), child.tree, setup.priors, (0,), noise=child.noise, clues=child.clues)
        )
        gains.append([score_test(child, setup.problem("none"), setup.priors)[0], fitted.laplace])
    (cycle_expected, cycle_fitted), (rough_expected, _) = np.array(gains) - parent.best.score
    assert max(rough_expected, 0.3 * cycle_fitted) < cycle_expected < 1.3 * cycle_fitted


@pytest.mark.parametrize(("later", "kernel"), [(0, "CP(PER, C)"), (1, "CP(PER, PER)")])
def test_a_cycle_that_ends_or_changes_its_period_is_found(later, kernel):
    steps = np.arange(110)
    y = np.where(steps < 55, np.sin(2 * np.pi * steps / 7), later * np.sin(2 * np.pi * steps / 12))
    data = series(y + np.random.default_rng(0).normal(0, 0.2, 110), 1, 0, None)
    assert run_search(data, SearchSettings(budget=16)).best.kernel == kernel


def test_a_stretch_in_which_the_series_stands_still_is_found():
    rng = np.random.default_rng(0)
    y = np.cumsum(rng.normal(0, 1, 120))
    y[40:70] = y[40] + rng.normal(0, 0.02, 30)
    best = run_search(series(y, 1, 0, None), SearchSettings(budget=10, outliers="keep")).best
    places = [value for name, value in best.parameters.items() if name.endswith("location")]
    assert {round(place / 10) * 10 for place in places} == {40, 70} and np.abs((np.add(places, 5)) % 10 - 5).max() < 3
    walk = series(np.cumsum(rng.normal(0, 1, 120)), 1, 0, None)
    assert "CP" not in run_search(walk, SearchSettings(budget=10, outliers="keep")).best.kernel


@pytest.mark.parametrize(("first", "stop"), [(250, 400), (0, 250)])
def test_a_standstill_in_a_long_series_is_found(first, stop):
    rng = np.random.default_rng(0)
    is_still = (np.arange(700) >= first) & (np.arange(700) < stop)
    y = np.cumsum(rng.normal(0, 1, 700) * ~is_still) + rng.normal(0, 0.02, 700)
    best = run_search(series(y, 1, 0, None), SearchSettings(transform="none")).best
    places = sorted(value for name, value in best.parameters.items() if name.endswith("location"))
    assert places == pytest.approx([first, stop][not first :], abs=4)


@pytest.mark.parametrize(("rest", "price"), [("PER", 2.0), ("SE*PER", 0.3), ("LIN*PER", 4.0), ("LIN*PER*SE", 4.0)])
def test_a_trend_is_priced_by_what_could_stand_in_for_it(rest, price):
    auto = Auto(run_search(seasonal(), SearchSettings(budget=1)).setup.brief)
    without, with_trend = (auto.structure_prior(parse_kernel(text)) for text in (rest, f"{rest} + LIN"))
    assert (without - with_trend) * auto.brief.problem.size == pytest.approx(price)


def test_a_product_keeps_its_size_when_a_factor_is_pruned():
    tree = parse_kernel("SE(variance=3, lengthscale=1)*MAT12(variance=2, lengthscale=1)")
    assert [without(tree, {(place,)})["variance"] for place in (0, 1)] == [6, 6]


def test_the_surrogate_expects_of_known_models_about_what_they_scored():
    fitted = fit_model(seasonal(24), "C").evaluations[0]
    models = proposals("SE", "RQ", "MAT32", "PER", "PER*SE", "PER + C")
    scores = [0.0, 0.0, 0.1, 1.0, 0.8, 1.0]
    history = [
        replace(fitted, tree=model.tree, fit=replace(fitted.fit, tree=model.tree), score=score, structure_prior=0.0)
        for model, score in zip(models, scores, strict=True)
    ]
    assert Surrogate(history, Frobenius(X)).prospects(models).mean == pytest.approx(scores, abs=0.3)
