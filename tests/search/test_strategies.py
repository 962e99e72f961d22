"""What every strategy must do."""

import json
from dataclasses import replace
from functools import cache

import pytest
from examples import seasonal, table

from boems_core.base.errors import NumericalError
from boems_core.kernels.tree import size
from boems_core.runs.storage.codec import from_stored, to_line, to_stored
from boems_core.search import study
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import STRATEGIES

DATA = seasonal(36)
pytestmark = pytest.mark.parametrize("strategy", STRATEGIES)


@cache
def searched(strategy):
    return run_search(DATA, SearchSettings(strategy, budget=12, seed=3, max_size=5))


def outcomes(evaluations):
    return [(e.kernel, e.transform, e.score, e.origin) for e in evaluations]


def test_it_spends_its_budget_on_different_models_within_the_cap(strategy):
    evaluations = searched(strategy).evaluations
    assert [e.index for e in evaluations] == list(range(12))
    assert len({(e.as_parent.key, e.transform) for e in evaluations}) == 12
    assert max(size(e.tree) for e in evaluations) <= 5


def test_a_run_continued_from_its_records_equals_an_unbroken_one(strategy):
    whole = searched(strategy)
    first = run_search(DATA, replace(whole.settings, budget=7)).evaluations
    stored = [from_stored(type(e), json.loads(to_line(to_stored(e)))) for e in first]
    assert outcomes([*stored, *study.Study(whole.setup, stored).run()]) == outcomes(whole.evaluations)


def test_a_run_that_it_would_not_have_made_goes_on_from_its_records_and_says_so(strategy):
    other = searched("cks" if strategy == "random" else "random").evaluations[:9]
    further = list(study.Study(searched(strategy).setup, other).run())
    assert [e.index for e in further] == [9, 10, 11]
    assert not {(e.as_parent.key, e.transform) for e in other} & {(e.as_parent.key, e.transform) for e in further}
    notes = replace(searched(strategy), evaluations=[*other, *further]).notes
    assert sum("differs from an unbroken run" in note for note in notes) == 1


def test_it_ends_when_every_model_has_been_tried(strategy):
    result = run_search(DATA, SearchSettings(strategy, "RQ,PER", budget=50, max_size=2, transform="none"))
    found = {e.as_parent.key for e in result.evaluations if "period" not in e.kernel}
    assert len(found) == 8 and len(result.evaluations) < 50


def test_it_goes_on_after_failed_fits(strategy, monkeypatch):
    def fit(task, real=study.fit):
        if task.seed[1] < 3:
            raise NumericalError
        return real(task)

    monkeypatch.setattr(study, "fit", fit)
    result = run_search(DATA, SearchSettings(strategy, budget=6))
    assert [e.score is None for e in result.evaluations] == [True] * 3 + [False] * 3
    assert result.best_evaluation.index >= 3


def test_it_searches_a_table_with_a_category_from_the_users_start(strategy):
    result = run_search(table(30), SearchSettings(strategy, budget=4, start="SE_1 + CAT_4"))
    assert result.evaluations[0].kernel == "SE_1 + CAT_4"
    assert len(result.ranked) == 4
