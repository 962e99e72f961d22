"""A search as one HTML page, with Plotly inside it so that it works offline."""

from pathlib import Path

import plotly.graph_objects as go
from jinja2 import Environment
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from boems_core.explain.components import decompose
from boems_core.explain.effects import importances
from boems_core.explain.residuals import Residuals
from boems_core.explain.sentences import describe, how_they_add_up
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.forecast.table import Band, forecast_table, future_inputs
from boems_core.gp.fitting.task import SCORES
from boems_core.plots import explanation, fit
from boems_core.plots.evidence import evidence_figure, size_figure
from boems_core.plots.theme import template
from boems_core.plots.tree import tree_figure
from boems_core.reading.summary import headline
from boems_core.search.result import SearchResult


def report_html(result: SearchResult, index: int | None = None, horizon: int | None = None) -> str:
    """Of the best model, or of the evaluation at `index`."""
    index = result.best_evaluation.index if index is None else index
    model, split = result.model(index), result.setup.split
    data, residuals, outcomes = model.dataset, Residuals(model), holdout_outcomes(result)
    horizon = (fit.default_horizon(split.kept) if horizon is None else horizon) if data.is_series else 0
    forecaster = Forecaster(result)
    ahead = forecast_table(forecaster, future_inputs(split.kept, horizon), Band()) if horizon else None
    parts = [explanation.component_figure(part, horizon) for part in decompose(model).components]
    inputs = [] if data.is_series else list(importances(model))[: explanation.MOST_EFFECTS]
    environment = Environment(autoescape=True)
    environment.filters["plotly"] = _as_json
    page = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    return page.render(
        result=result,
        model=model,
        headline=headline(result.dataset),
        score=SCORES[result.settings.score],
        notes=[*result.dataset.notes, *result.notes],
        fit=fit.series_fit(model, split.held_out, horizon) if data.is_series else fit.predicted_against_actual(model),
        tree=tree_figure(model.tree, data.inputs),
        components=list(zip(describe(model), [*parts, None, None], strict=False)),
        adding_up=how_they_add_up(model),
        importance=explanation.input_importance_figure(model) if inputs else None,
        effects=[explanation.effect_figure(model, dim) for dim in inputs],
        forecast=None if ahead is None else fit.forecast_figure(split.kept, ahead, Band().level),
        forecast_note=forecaster.note,
        verdict=verdict(outcomes) if outcomes else "",
        findings=residuals.findings,
        checks=explanation.residual_figures(residuals),
        evidence=evidence_figure(result, index),
        sizes=size_figure(result, index),
        plotly=get_plotlyjs(),
        templates=[template(), template(dark=True)],
    )


def _as_json(figure: go.Figure) -> str:
    return to_json_plotly(figure.to_dict())
