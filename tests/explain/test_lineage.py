"""Where each model came from, in words and as a family tree."""

from dataclasses import replace
from pathlib import Path

import pytest
from examples import seasonal

from boems_core.explain.lineage import descent, steps_of
from boems_core.explain.summary import evaluations_table
from boems_core.plots.family import family_figure
from boems_core.runs.storage.run_file import read_log
from boems_core.search.records import Candidate, Origin
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

STORED = Path(__file__).parents[1] / "storage" / "stored"


@pytest.fixture(scope="module")
def family():
    """1 and 2 are founders, 3 and 5 are children of 1, 4 is a child of 3, and 6 failed."""
    result = run_search(seasonal(24), SearchSettings("cks", "SE LIN", budget=6))
    one, _, three, *_ = trees = [e.tree for e in result.evaluations]
    guess = (Candidate(three, 0.4, 0.15, 0.01),)
    facts = [
        (0.2, 0.0, None, Origin("start")),
        (0.1, 0.0, None, Origin("start")),
        (0.7, -0.1, 0, Origin("add", (one,), candidates=guess)),
        (0.65, 0.0, 2, Origin("prune", (three,))),
        (0.8, -0.3, 0, Origin("mutation", (trees[5],))),
        (None, 0.0, None, Origin("start")),
    ]
    evaluations = [
        replace(
            e,
            kernel="ABCDEF"[e.index],
            fit=score and e.fit,
            score=score,
            structure_prior=prior,
            parent=parent,
            origin=origin,
        )
        for e, (score, prior, parent, origin) in zip(result.evaluations, facts, strict=True)
    ]
    return replace(result, evaluations=evaluations)


def test_a_step_is_told_on_the_scale_of_the_score(family):
    assert [" ".join(step.sentences) for step in steps_of(family)] == [
        "No. 1, A, has no parent (start). It scored 0.2, the first score.",
        "No. 2, B, has no parent (start). It scored 0.1, short of no. 1 (0.2).",
        "No. 3, C, grew from no. 1 by the move “add”. The surrogate expected 0.5 ± 0.15. "
        "It scored 0.7, and took the lead from no. 1 (0.2).",
        "No. 4, D, grew from no. 3 by the move “prune”. "
        "It scored 0.65, and took the lead from no. 3 (0.7) by its simpler structure.",
        "No. 5, E, grew from no. 1 through models that were never fitted, lastly by the move “mutation”. "
        "It scored 0.8, too little for its structure to pass no. 4 (0.65).",
        "No. 6, F, has no parent (start). The fit failed: a numerical error.",
    ]
    table = evaluations_table(family)
    assert table["parent"].fillna(0).tolist() == [0, 0, 1, 3, 1, 0]
    assert table.loc[2, ["predicted_score", "predicted_std"]].tolist() == [0.5, 0.15]


def test_siblings_share_a_bar_that_hangs_from_their_parent(family):
    drawn = family_figure(steps_of(family), 3).to_dict()
    rows = {i: y for trace in drawn["data"] for i, y in zip(trace.get("customdata", ()), trace["y"], strict=False)}
    assert [drawn["layout"]["yaxis"]["ticktext"][rows[i]] for i in range(6)] == [
        "none",
        "none",
        "no. 1",
        "no. 3",
        "no. 1",
        "none",
    ]
    marked = next(trace for trace in drawn["data"] if trace["name"] == "its descent")
    assert (list(marked["x"]), list(marked["y"])) == ([1, 1, 3, None, 3, 3, 4, None], [0, 1, 1, None, 1, 2, 2, None])


def test_a_released_run_has_its_family_too():
    result = read_log(STORED / "version1-changepoint.jsonl").result
    *_, parent, child = descent(steps_of(result), 7)
    assert (parent.evaluation.kernel, child.evaluation.kernel) == ("CP(C, C)", "CP(C, C) + CP(C, C)")
