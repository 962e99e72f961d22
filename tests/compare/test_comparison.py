from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from examples import seasonal, table
from scipy import stats

from boems_core.api.running import finished
from boems_core.base.errors import InputError
from boems_core.runs.comparing.comparison import (
    ComparisonSettings,
    Lane,
    comparison_log,
    comparison_settings,
    entrant_from,
    histories,
)
from boems_core.runs.comparing.standings import Standings, medians, paired_differences
from boems_core.runs.storage.run_file import from_bytes, to_bytes
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

ENTRANTS = tuple(entrant_from(text, SearchSettings(holdout=0.1)) for text in ("boems", "boems:inner-budget=5", "cks"))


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


def test_equal_strategies_seldom_get_a_winner_however_many_pairs_there_are():
    index = pd.MultiIndex.from_product([range(100), list("abcde"), range(3)], names=["dataset", "strategy", "seed"])
    found = paired_differences(
        pd.DataFrame({"final score": np.random.default_rng(0).normal(size=len(index))}, index).reset_index()
    )
    excludes_zero, wins = found.lower * found.upper > 0, found.verdict.str.endswith("is better")
    assert found[wins].dataset.nunique() <= 9 and found[excludes_zero].dataset.nunique() > 25
    assert found[excludes_zero & ~wins].verdict.str.endswith("among 10 pairs that could be chance").all()


def test_a_comparison_past_its_limit_is_refused_at_once():
    with pytest.raises(InputError, match="Choose fewer"):
        comparison_log([seasonal()], ComparisonSettings(ENTRANTS, seeds=500))


def test_a_budget_below_the_longest_search_is_refused(race):
    with pytest.raises(InputError, match="already has 5"):
        replace(race, records=race.records[:5]).continued(budget=4)


def test_every_entrant_is_judged_by_its_highest_score_whichever_model_it_prefers(race):
    def prefers_its_first(entry):
        return entry._replace(evaluation=replace(entry.evaluation, structure_prior=-100.0 * entry.evaluation.index))

    fussy = Standings(replace(race, records=tuple(map(prefers_its_first, race.records))))
    found, highest = fussy.by_search(), fussy.by_evaluation().groupby(["dataset", "strategy", "seed"])["score"].max()
    assert found.set_index(["dataset", "strategy", "seed"])["final score"].to_dict() == highest.to_dict()
    assert (found["chosen score"] < found["final score"]).any()
    assert list(fussy.curves(0, 0, False)[1][:, -1]) == list(highest[fussy.dataset_names[0], "boems"])


def test_a_stopped_race_is_compared_as_far_as_all_have_come_and_gives_no_verdict(race):
    stopped = Standings(replace(race, records=race.records[:63]))
    found = stopped.by_search()
    assert {len(result.evaluations) for result in stopped.results.values()} == {5, 6, 7}
    assert set(found["evaluations"]) == {5} and "unfinished" in stopped.notes[0]
    assert paired_differences(found, stopped.is_complete)["verdict"].str.startswith("unfinished").all()
    early = Standings(replace(race, records=race.records[:35])).by_search()  # one entrant has begun its second seed
    assert set(early["seed"]) == {0}


def test_no_table_holds_an_infinity(race):
    found = Standings(race).by_search()
    assert set(found.loc[~found["reached level"], "evaluations to level"]) == {8}
    assert found.loc[found["reached level"], "evaluations to level"].max() <= 7
    one_seed = paired_differences(found[found["seed"] == 0])
    assert one_seed["lower"].isna().all() and "inf" not in (medians(found).to_csv() + one_seed.to_csv())


def test_a_budget_in_seconds_ends_each_search_and_counts_only_what_was_in_time():
    settings = comparison_settings(["cks", "random"], SearchSettings(seconds=0.15), 1, 1)
    log = from_bytes(to_bytes(finished(comparison_log([seasonal(30)], settings))), "race")
    for evaluations in histories(log).values():
        assert [e.seconds >= 0.15 for e in evaluations] == [False] * (len(evaluations) - 1) + [True]
    found = Standings(log).by_search()
    assert Standings(log).is_complete and ((found["seconds"] <= 0.15) | (found["evaluations"] == 1)).all()
    longest = max(map(len, histories(log).values()))
    assert {len(own) for own in histories(finished(log.continued(budget=longest + 1))).values()} == {longest + 1}
    assert min(own[-1].seconds for own in histories(finished(log.continued(seconds=0.25))).values()) >= 0.25


def test_no_entrant_sets_rows_aside_that_its_rivals_are_scored_on():
    settings = comparison_settings(["auto", "cks"], SearchSettings(), 1, 1)
    assert not any(settings.of(Lane(0, 0, entrant)).assumptions.has_outliers for entrant in range(2))
    with pytest.raises(InputError, match="not a setting of one strategy"):
        entrant_from("auto:outliers=auto", SearchSettings())
