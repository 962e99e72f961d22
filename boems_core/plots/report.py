"""A search as one HTML page that works offline."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from boems_core.base.wording import without_flags
from boems_core.data.dataset import Dataset
from boems_core.explain.components import decompose
from boems_core.explain.effects import importances
from boems_core.explain.intervals import ON_INTERVALS, spoken_estimates
from boems_core.explain.residuals import Residuals
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe, how_they_add_up
from boems_core.explain.warnings import set_aside_table, warnings_of
from boems_core.forecast.backtest import Backtest, pooled
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import Outcomes, holdout_outcomes, verdict
from boems_core.forecast.periods import period_names
from boems_core.forecast.table import Forecast, Request
from boems_core.gp.fitting.task import SCORES
from boems_core.plots import explanation, fit
from boems_core.plots.backtest import (
    backtest_figure,
    horizons_table,
    origins_table,
    outcomes_table,
    revisions_table,
    updates_table,
)
from boems_core.plots.evidence import evidence_figure, size_figure
from boems_core.plots.forecast import forecast_figure
from boems_core.plots.offline import offline_page
from boems_core.plots.tree import model_tree_figure
from boems_core.reading.options import ReadOptions
from boems_core.reading.summary import headline
from boems_core.runs.updating.account import account_of
from boems_core.runs.updating.record import Update
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings


def report_html(
    result: SearchResult,
    index: int | None = None,
    horizon: int | None = None,
    *,
    forecast: Forecast | None = None,
    backtest: Backtest | None = None,
    updates: Sequence[Update] = (),
    name: str = "",
    remarks: Sequence[str] = (),
) -> str:
    """Of the best model, or of the evaluation at `index`. `remarks` stand at the top, with the warnings.

    The fit goes `horizon` steps ahead, and so does the `forecast` unless one is given.
    """
    index = result.best_evaluation.index if index is None else index
    model, split, whole = result.model(index), result.setup.split, result.dataset
    data, residuals, outcomes = model.dataset, Residuals(model), holdout_outcomes(result)
    horizon = (fit.default_horizon(split.kept) if horizon is None else horizon) if data.is_series else 0
    forecast = forecast or (Request(horizon).answered_by(Forecaster(result)) if horizon else None)
    parts = [explanation.component_figure(part, horizon, split.kept) for part in decompose(model).components]
    inputs = [] if data.is_series else list(importances(model))[: explanation.MOST_EFFECTS]
    return offline_page(
        "report.html",
        name=name or whole.name,
        result=result,
        model=model,
        headline=headline(whole),
        score=SCORES[result.settings.score],
        warnings=in_words([*remarks, *warnings_of(result, model)]),
        notes=in_words([*(note for note in whole.notes if note not in whole.warnings), *result.notes]),
        fit=fit.series_fit(model, split.held_out, horizon, result.setup)
        if data.is_series
        else fit.predicted_against_actual(model),
        tree=model_tree_figure(model),
        components=list(zip(describe(model), [*parts, None, None], strict=False)),
        adding_up=how_they_add_up(model),
        importance=explanation.input_importance_figure(model) if inputs else None,
        effects=[explanation.effect_figure(model, dim) for dim in inputs],
        forecast=forecast and _forecast(forecast, result),
        rivals=rival_structures(result) if index == result.best_evaluation.index else [],
        estimates=spoken_estimates(model),
        on_intervals=ON_INTERVALS,
        holdout=_test(outcomes) if outcomes else None,
        backtest=_backtest(backtest, whole) if backtest else None,
        update=_update(updates, result) if updates else None,
        has_findings=bool(residuals.findings),
        aside=set_aside_table(result),
        checks=explanation.residual_figures(residuals),
        evidence=evidence_figure(result, index),
        sizes=size_figure(result, index),
    )


def in_words(messages: Sequence[str]) -> list[str]:
    return [without_flags(message, ReadOptions, SearchSettings) for message in messages]


def _forecast(forecast: Forecast, result: SearchResult) -> dict[str, Any]:
    data, totals = result.setup.split.kept, None
    if forecast.band.total:
        names = {"period": period_names(data, forecast.times, forecast.band.total)} if data.is_series else {}
        values = {name: one for name, one in forecast.values.items() if not name.startswith("path_")}
        totals = pd.DataFrame(names | values)
        totals["partial"] = totals["partial"].map({True: "yes", False: ""})
    return {
        "note": " ".join(in_words(forecast.notes)),
        "warnings": in_words(forecast.warnings),
        "figure": forecast_figure(data, forecast, Forecaster(result).setup),
        "totals": totals,
    }


def _test(outcomes: Mapping[str, Outcomes]) -> dict[str, Any]:
    return {"verdict": verdict(outcomes), "errors": outcomes_table(outcomes)}


def _backtest(backtest: Backtest, dataset: Dataset) -> dict[str, Any]:
    return _test(pooled(tested := backtest.tested)) | {
        "method": backtest.method,
        "figure": backtest_figure(tested),
        "horizons": horizons_table(tested),
        "origins": origins_table(tested, dataset),
    }


def _update(updates: Sequence[Update], result: SearchResult) -> dict[str, Any]:
    latest = updates[-1]
    return {"account": account_of(latest, result), "all": updates_table(updates), "revised": revisions_table(latest)}
