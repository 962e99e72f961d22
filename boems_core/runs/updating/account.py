"""An update in sentences, and as plain values."""

from typing import Any

from boems_core.base.numerals import numeral, numerals_apart
from boems_core.forecast.holdout import OURS, best_baseline, loses, scores
from boems_core.runs.updating.record import Update
from boems_core.search.result import SearchResult

_NAMED = 3
_CLEAR_LEAD = 3.0  # in log evidence


def account_of(update: Update, result: SearchResult) -> list[str]:
    """`result` is the search that followed the update."""
    found = [_on_the_rows(update), *_on_the_forecast(update, result.dataset.target), *on_revisions(update)]
    return [*found, _on_the_structure(update, result)] if result.ranked else found


def _on_the_rows(update: Update) -> str:
    count = {0: "No row was", 1: "1 row was"}.get(update.added, f"{update.added:,} rows were")
    return f"{count} added" + (
        f": {update.span}." if update.span and len(update.outcomes[OURS].errors) == update.added else "."
    )


def _on_the_forecast(update: Update, target: str) -> list[str]:
    if not (outcomes := update.outcomes):
        return []
    ours, rival, count = outcomes[OURS], best_baseline(outcomes), len(outcomes[OURS].errors)
    rmse, rival_rmse = numerals_apart(ours.rmse, outcomes[rival].rmse, 4)
    how = f"lost to the baseline “{rival}”" if loses(outcomes) else f"beat the best baseline, “{rival}”"
    forecast, came = numerals_apart(update.forecast_total, update.total, 5)
    return [
        f"The last forecast {how}: its RMSE was {rmse} against {rival_rmse}. Its 95% band held "
        f"{int(ours.covered.sum()):,} of the {count:,} row{'s' * (count > 1)} it had not seen.",
        f"It expected {forecast} of '{target}'{' in all' * (count > 1)}, and {came} came.",
    ]


def on_revisions(update: Update) -> list[str]:
    if not update.revised:
        return []
    named = ", ".join(
        "{} (from {} to {})".format(place, *numerals_apart(before, after, 6))
        if before != after
        else f"{place} (an input)"
        for place, before, after in update.revisions[:_NAMED]
    )
    count = "1 old row was" if update.revised == 1 else f"{update.revised:,} old rows were"
    return [f"{count} revised{', most of all' if update.revised > _NAMED else ':'} {named}. The new values are used."]


def has_changed(update: Update, result: SearchResult) -> bool:
    return result.best_evaluation.label != update.kernel_before


def _on_the_structure(update: Update, result: SearchResult) -> str:
    best = result.best_evaluation
    if not has_changed(update, result):
        return f"The structure is unchanged: {best.label}."
    text = f"The structure changed from {update.kernel_before} to {best.label}."
    if before := next((one for one in result.ranked if one.label == update.kernel_before), None):
        lead = (best.merit - before.merit) * result.setup.problem(best.transform).size
        verdict = "clearly better" if lead >= _CLEAR_LEAD else "only slightly better"
        text += f" The new one is {verdict}, by {numeral(lead, 2)} in log evidence."
    return text


def update_summary(update: Update, result: SearchResult) -> dict[str, Any]:
    """What `--json` prints of it."""
    totals = {"total": update.total, "forecast_total": update.forecast_total} if update.outcomes else {}
    return {
        "added": update.added,
        "revised": update.revised,
        "revisions": [revision._asdict() for revision in update.revisions],
        "last_forecast": scores(update.outcomes) | totals if update.outcomes else None,
        "kernel_before": update.kernel_before,
        "structure_changed": has_changed(update, result),
        "description": account_of(update, result),
    }
