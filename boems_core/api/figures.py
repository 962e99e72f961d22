"""The pages' figures as Python's users get them: each one whole, styled and their own to change."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.explain.components import Component
from boems_core.explain.effects import Effect
from boems_core.explain.residuals import Residuals
from boems_core.explain.sentences import statements
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.table import Request
from boems_core.gp.model import Model
from boems_core.gp.observations.loan import Loan
from boems_core.kernels.printing import kernel_text
from boems_core.plots import evidence, explanation, fit
from boems_core.plots.forecast import forecast_figure
from boems_core.plots.theme import ACCENT, escape, template
from boems_core.plots.traces import figure, padded, points
from boems_core.plots.tree import model_tree_figure
from boems_core.reading.plans import PlanFile
from boems_core.search.result import SearchResult

_FEW_ROWS = 15


def model_figure(model: Model, kind: str) -> go.Figure:
    data = model.dataset
    if kind == "tree":
        return styled(model_tree_figure(model))
    if kind == "inputs":
        return styled(explanation.input_importance_figure(model))
    if kind == "checks":
        return in_panels(explanation.residual_figures(Residuals(model)), columns=2)
    if kind == "components":
        return _components(model, 0, None)
    if len(data) <= _FEW_ROWS and [column.kind for column in data.inputs] == ["number"]:
        return styled(_through_few_rows(model))
    return styled(fit.fit_figure(model) if data.is_series or len(data.inputs) > 1 else fit.table_slice(model, 0))


def run_figure(result: SearchResult, kind: str, horizon: int | PlanFile | None, band: Band) -> go.Figure:
    split = result.setup.split
    steps = fit.default_horizon(split.kept) if horizon is None else horizon
    if kind == "forecast" or isinstance(steps, PlanFile):
        if not (split.kept.is_series or isinstance(steps, PlanFile)):
            raise InputError('A table has no next steps to draw. Plot its "fit", or use predict for new rows.')
        forecaster = Forecaster(result)
        return styled(forecast_figure(split.kept, Request(steps, band).answered_by(forecaster), forecaster))
    if kind == "fit" and split.kept.is_series:
        return styled(fit.fit_figure(result.best, result.setup, steps))
    if kind == "components":
        return _components(result.best, steps, split.kept)
    if kind in ("search", "sizes"):
        return styled((evidence.evidence_figure if kind == "search" else evidence.size_figure)(result))
    return model_figure(result.best, kind)


def styled(drawn: go.Figure) -> go.Figure:
    """A copy, since the pages' figures are cached."""
    traces = [trace.to_plotly_json() for trace in drawn.data]
    return go.Figure(traces, drawn.to_dict()["layout"]).update_layout(template=template())


def _through_few_rows(model: Model) -> go.Figure:
    """As in a lecture: the whole curve between the points, and well past them."""
    data = model.dataset
    low, high = padded(data.x.min(), data.x.max(), 0.25)
    x = np.linspace(low, high, 300)
    predictive = model.predictive(x[:, None])
    curve = fit.curve_with_band("number", x, predictive.mean, *predictive.interval(), "mean", fit.BAND)
    return figure([*curve, points(data.x[:, 0], data.y, ACCENT, "data", 10)], data.inputs[0].name, data.target)


def _components(model: Model, horizon: int, kept: Dataset | None) -> go.Figure:
    data, panels = model.dataset, dict[str, go.Figure]()
    for _, subject in statements(model):
        if isinstance(subject, Effect) and (drawn := explanation.effect_figure(subject)):
            panels[f"{len(panels) + 1}. {data.inputs[subject.dim].name}"] = drawn
        elif isinstance(subject, Component) and (drawn := explanation.component_figure(subject, horizon, kept)):
            name = "the rest" if subject.is_rest else kernel_text(subject.in_user_units, data.inputs)
            panels[f"{len(panels) + 1}. {name}"] = drawn
        elif isinstance(subject, Loan):
            panels[f"{len(panels) + 1}. borrowed"] = explanation.loan_figure(model, horizon, kept)
    if not panels:
        raise InputError("The model has no component to draw: it is one level, and noise.")
    return in_panels(panels, columns=1)


def in_panels(figures: Mapping[str, go.Figure], columns: int, height: int = 230) -> go.Figure:
    """The `figures` by their titles, in so many `columns`, each that high. They share the first one's legend."""
    rows = -(-len(figures) // columns)
    titles, spacing = list(map(escape, figures)), {"vertical_spacing": 0.36 / rows, "horizontal_spacing": 0.14}
    whole = make_subplots(rows, columns, subplot_titles=titles, **spacing)
    for place, part in enumerate(figures.values()):
        cell = {"row": 1 + place // columns, "col": 1 + place % columns}
        for trace in part.data:
            whole.add_trace(trace.to_plotly_json() | ({"showlegend": False} if place else {}), **cell)
        layout, number = part.to_dict()["layout"], str(place + 1) * bool(place)
        whole.update_xaxes(layout.pop("xaxis"), **cell).update_yaxes(layout.pop("yaxis"), **cell)
        for shape in layout.pop("shapes", ()):
            whole.add_shape(
                shape | {f"{a}ref": a + number + " domain" * (shape.get(f"{a}ref") == "paper") for a in "xy"}
            )
        whole.update_layout(layout)
    legend = {"y": 1, "yref": "container", "yanchor": "top"}
    return whole.update_layout(template=template(), height=80 + height * rows, margin={"t": 64}, legend=legend)
