"""A search's result as plain values: the object that `--json` prints, and the table of evaluations."""

import json
from typing import TYPE_CHECKING, Any

from boems_core.explain.input_sentences import inputs_table
from boems_core.explain.intervals import effect_estimates, parameter_estimates
from boems_core.explain.lineage import steps_of
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe
from boems_core.explain.warnings import set_aside_table, warnings_of
from boems_core.forecast.holdout import holdout_outcomes, scores
from boems_core.kernels.tree import size
from boems_core.search.result import SearchResult

if TYPE_CHECKING:
    import pandas as pd


def summary(result: SearchResult) -> dict[str, Any]:
    """The best model of a search with its intervals, sentences, notes and history, as `--json` prints it."""
    model = result.best
    found = {
        "kernel": model.kernel,
        "fitted_kernel": model.fitted_kernel,
        "transform": model.transform,
        "likelihood": model.likelihood,
        "score": model.score,
        "log_likelihood": model.log_likelihood,
        "approximate": result.is_approximate,
        "parameters": model.parameters,
        "intervals": {one.name: [one.interval.lower, one.interval.upper] for one in parameter_estimates(model)},
        "effects": {one.name: one.interval._asdict() | {"unit": one.unit} for one in effect_estimates(model)},
        "description": describe(model),
        "inputs": inputs_table(model).reset_index().to_dict("records"),
        "rivals": rival_structures(result),
        "notes": [*result.notes, *result.notes_on_ending],
        "warnings": warnings_of(result),
        "set_aside": json.loads(set_aside_table(result).to_json(orient="records", date_format="iso", date_unit="s")),
        "evaluations": len(result.evaluations),
        "seconds": result.evaluations[-1].seconds,
        "history": history(result),
    }
    if outcomes := holdout_outcomes(result):
        found["holdout"] = scores(outcomes)
    return found


def history(result: SearchResult) -> list[dict[str, Any]]:
    """For each evaluation in order: its model and scores, its parent's number and move, and what was expected of it."""
    fields = ("kernel", "transform", "likelihood", "score", "log_likelihood", "seconds")
    return [
        {name: getattr(step.evaluation, name) for name in fields}
        | {"parent": step.parent and step.parent.index + 1, "operator": step.evaluation.origin.operator}
        | dict(zip(("predicted_score", "predicted_std"), step.expected or (None, None), strict=True))
        for step in steps_of(result)
    ]


def evaluations_table(result: SearchResult) -> "pd.DataFrame":
    """A row for each evaluation: its number, its `history`, and the kernels that its move was made on."""
    import pandas as pd

    table = pd.DataFrame(
        {
            "evaluation": evaluation.index + 1,
            **row,
            "base_kernels": size(evaluation.tree),
            "parents": "; ".join(map(result.text, evaluation.origin.parents)),
            "expected_improvement": evaluation.prediction and evaluation.prediction.expected_improvement,
        }
        for evaluation, row in zip(result.evaluations, history(result), strict=True)
    )
    return table.astype({"parent": "Int64"}) if len(table) else table
