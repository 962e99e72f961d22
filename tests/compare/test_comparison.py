from dataclasses import replace

import pandas as pd
import pytest
from examples import seasonal, table
from scipy import stats

from boems_core.compare.comparison import ComparisonSettings, comparison_log, entrant_from, histories
from boems_core.compare.standings import Standings, medians, paired_differences
from boems_core.errors import InputError
from boems_core.execution.workers import open_workers
from boems_core.runtime.recording import run_to_end
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings
from boems_core.storage.run_file import from_bytes, to_bytes

ENTRANTS = tuple(entrant_from(text, SearchSettings(holdout=0.1)) for text in ("boems", "boems:inner-budget=5", "cks"))


def finished(log, count=1):
    with open_workers(count) as workers:
        return run_to_end(log, workers)


def outcomes(log):
    return [(lane, evaluation.kernel, evaluation.score) for lane, evaluation in log.records]


@pytest.fixture(scope="module")
def race():
    return finished(comparison_log([seasonal(30), table(30)], ComparisonSettings(ENTRANTS, seeds=2, budget=7)))


def test_searches_take_turns_and_each_equals_one_run_alone(race):
    assert len({lane for lane, _ in race.records[:60]}) == 12
    for lane, evaluations in list(histories(race).items())[::5]:
        alone = run_search(race.datasets[lane.dataset], race.settings.of(lane))
        assert [e.score for e in evaluations] == [e.score for e in alone.evaluations]


def test_continued_on_two_workers_it_is_the_same(race):
    cut = from_bytes(to_bytes(replace(race, records=race.records[:23])), "race")
    assert outcomes(finished(cut, 2)) == outcomes(race)


def test_the_table_has_a_row_for_each_dataset_and_entrant(race):
    found = medians(Standings(race).by_search(held_out=True))
    assert found["strategy"].tolist() == ["boems", "boems:inner-budget=5", "cks"] * 2
    assert (found["area under the curve"] <= found["final score"] + 1e-12).all() and found["held-out RMSE"].min() > 0


def test_paired_differences_are_students_and_say_when_seeds_cannot_tell():
    finals = {"a": [1.0, 2.0, 3.0], "b": [0.5, 1.4, 2.6], "c": [1.3, 1.6, 3.0]}
    rows = [("d", name, seed, score) for name, scores in finals.items() for seed, score in enumerate(scores)]
    found = paired_differences(pd.DataFrame(rows, columns=["dataset", "strategy", "seed", "final score"]))
    assert (found.lower[0], found.upper[0]) == pytest.approx(
        stats.ttest_rel(finals["a"], finals["b"]).confidence_interval()
    )
    assert found.verdict[:2].tolist() == ["a is better", "these seeds can't tell them apart"]


def test_a_comparison_past_its_limit_is_refused_at_once():
    with pytest.raises(InputError, match="Choose fewer"):
        comparison_log([seasonal()], ComparisonSettings(ENTRANTS, seeds=500))


def test_a_budget_below_the_longest_search_is_refused(race):
    with pytest.raises(InputError, match="already has 5"):
        replace(race, records=race.records[:5]).continued(budget=4)
