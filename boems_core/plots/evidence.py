"""How a search's score has risen, and what each size of kernel achieves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.kernels.tree import size
from boems_core.plots.theme import ACCENT, DATA, escape, series_color, strategy_color
from boems_core.plots.traces import Trace, figure, line, on_axis, padded, points, points_within, shortened, whole_ticks
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult, best_scores

SCORE_AXES = {"laplace": "log evidence per row", "bic": "BIC score per row", "loglik": "log likelihood per row"}


def score_range(scores: Floats, quantile: float = 0.3, shown: float = np.inf) -> list[float]:
    """Down to `shown` or a little below the typical score, so that one terrible score does not flatten the rest."""
    known = scores[np.isfinite(scores)]
    if not len(known):
        return [0.0, 1.0]
    typical, best = float(np.quantile(known, quantile)), float(known.max())
    return padded(min(max(float(known.min()), typical - max(0.6 * (best - typical), 0.02)), shown), best, 0.08)


def _models(
    x: np.ndarray, evaluations: Sequence[Evaluation], limits: list[float], chosen: int | None, *style: Any
) -> list[Trace]:
    """A point for each, and a ring around the `chosen` one. `style` is the colour, the name and the size."""

    def label(evaluation: Evaluation) -> str:
        outcome = "the fit failed" if evaluation.score is None else f"score {evaluation.score:.4f}"
        kernel = escape(shortened(evaluation.label))
        return f"<b>{kernel}</b><br>{outcome}<br>no. {evaluation.index + 1}: {escape(evaluation.origin.operator)}"

    scores, indices = np.array([e.score for e in evaluations], dtype=float), np.array([e.index for e in evaluations])
    traces = points_within(x, scores, limits, *style, hovertext=list(map(label, evaluations)), customdata=indices)
    if (is_shown := indices == chosen).any():
        ring: Trace = {"marker": {"line": {"width": 2}}, "hoverinfo": "skip", "hovertemplate": None}
        traces.append(
            points(x[is_shown], on_axis(scores[is_shown], limits), ACCENT, "shown", 14, "circle-open", **ring)
        )
    return traces


def evidence_figure(result: SearchResult, chosen: int | None = None) -> go.Figure:
    """A point's `customdata` is its evaluation's index. Scores below the axis sit on it as triangles."""
    evaluations = result.evaluations
    scores = np.array([evaluation.score for evaluation in evaluations], dtype=float)
    steps, leading = 1 + np.arange(len(scores)), best_scores(evaluations)
    # The climb stays in view, but for its first tenth.
    climb = np.array(leading[max(len(scores) // 10, 1) :], dtype=float)
    limits = score_range(scores, shown=float(np.fmin.reduce(climb, initial=np.inf)))
    best = line(steps, leading, strategy_color(result.settings.strategy), "the leading model", 2.5, shape="hv")
    traces = [
        best | {"hoverinfo": "skip", "hovertemplate": None},
        *_models(steps, evaluations, limits, chosen, DATA, "each model", 7),
    ]
    end = len(scores) if result.settings.seconds or result.notes_on_settling else result.settings.evaluations
    xaxis = {"range": [0, max(end, 2) + 1]} | whole_ticks(end)
    return figure(traces, "evaluations", SCORE_AXES[result.settings.score], xaxis=xaxis, yaxis={"range": limits})


def size_figure(result: SearchResult, chosen: int | None = None) -> go.Figure:
    """The best score for each number of base kernels, with a ring around the evaluation whose index is `chosen`."""
    best = result.best_of_each_size
    sizes, scores = [size(e.tree) for e in best], np.array([e.score for e in best], dtype=float)
    color, limits = strategy_color(result.settings.strategy), score_range(scores, 0.4)
    traces = [
        line(sizes, scores, color, width=1, hoverinfo="skip", hovertemplate=None),
        *_models(np.array(sizes), best, limits, chosen, color, "the best of each size", 10),
    ]
    xaxis = {"dtick": 1 + max(sizes) // 15}
    return figure(traces, "base kernels", SCORE_AXES[result.settings.score], xaxis=xaxis, yaxis={"range": limits})


def overlay_figure(results: Mapping[str, SearchResult]) -> go.Figure:
    """The leading score after each evaluation, with a line for each named search."""
    curves = {name: best_scores(result.evaluations) for name, result in results.items()}
    traces = [
        line(1 + np.arange(len(curve)), curve, series_color(place), name, shape="hv")
        for place, (name, curve) in enumerate(curves.items())
    ]
    limits = score_range(np.concatenate(list(curves.values())), 0.1)
    score, xaxis = next(iter(results.values())).settings.score, whole_ticks(max(map(len, curves.values())))
    return figure(traces, "evaluations", SCORE_AXES[score], xaxis=xaxis, yaxis={"range": limits})
