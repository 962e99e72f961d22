"""One step of a search: what the surrogate believed, what it chose, and how that turned out."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from boems_core.explain.lineage import Step
from boems_core.gp.surface import Z95
from boems_core.plots.evidence import score_range
from boems_core.plots.theme import ACCENT, BAD, DATA, MODEL, MUTED, escape
from boems_core.plots.traces import Trace, bars, figure, line, points, scaled_points, shortened, with_labels
from boems_core.search.model_map import ModelMap
from boems_core.search.result import SearchResult


def map_figure(models: ModelMap, index: int) -> go.Figure:
    """The models by their likeness, coloured by the scores predicted before the evaluation at `index`."""
    belief = models.prospects_before(index)
    steps = np.array([np.inf if step is None else step for step in models.evaluated_at])
    labels = np.array(
        [
            f"<b>{escape(shortened(kernel))}</b><br>predicted {mean:.2f} ± {std:.2f}"
            for kernel, mean, std in zip(models.kernels, belief.mean, belief.std, strict=True)
        ]
    )

    def group(chosen: np.ndarray, name: str, size: int, symbol: str) -> list[Trace]:
        x, y = models.places[chosen].T
        return scaled_points(x, y, belief.mean[chosen], name, size, symbol, **with_labels(labels[chosen]))

    ring, here = {"line": {"width": 3}}, models.places[steps == index]
    traces = [
        *group(steps >= index, "not yet fitted", 8, "circle"),
        *group(steps < index, "fitted", 12, "square"),
        points(here[:, 0], here[:, 1], BAD, "chosen", 22, "circle-open", marker=ring, hoverinfo="skip"),
    ]
    colours = {"colorscale": "Viridis", "colorbar": {"thickness": 8, "title": {"text": "predicted", "side": "right"}}}
    return figure(traces, xaxis={"visible": False}, yaxis={"visible": False}, coloraxis=colours)


def improvement_figure(result: SearchResult, index: int) -> go.Figure:
    """The expected improvement of each leading candidate for the evaluation at `index`."""
    candidates = result.evaluations[index].origin.candidates
    kernels = [result.text(candidate.tree) for candidate in candidates]
    labels = [
        f"<b>{escape(shortened(kernel))}</b><br>expected improvement {c.expected_improvement:.2g}"
        for kernel, c in zip(kernels, candidates, strict=True)
    ]
    places, colours = list(range(len(kernels))), [ACCENT, *[MODEL] * (len(kernels) - 1)]
    gains = [candidate.expected_improvement for candidate in candidates]
    # A name stands above its bar, where it has the whole width.
    above = {"x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0, "font": {"size": 12}}
    names = [above | {"y": place - 0.1, "text": escape(kernel)} for place, kernel in enumerate(kernels)]
    trace = bars(gains, places, colours, orientation="h", width=0.25, **with_labels(labels))
    yaxis = {"range": [len(kernels) - 0.7, -0.8], "visible": False}
    return figure([trace], "expected improvement", yaxis=yaxis, annotations=names, margin={"t": 8})


def outcome_figure(steps: Sequence[Step]) -> go.Figure:
    """What was expected at each of the `steps` against the score that the fit then gave. The last stands out."""
    known = [(step.expected, step.evaluation) for step in steps if step.expected and step.evaluation.fit]
    mean, std, score = np.reshape([(*guess, e.score) for guess, e in known], (-1, 3)).T
    ends = score_range(np.append(mean, score), 0.05)
    labels = with_labels(f"no. {e.index + 1}: {escape(shortened(e.kernel))}" for _, e in known)
    error = {"array": Z95 * std, "thickness": 1, "width": 0, "color": "rgba(128,128,128,0.4)"}
    colours = [ACCENT if e is steps[-1].evaluation else DATA for _, e in known]
    traces = [
        line(ends, ends, MUTED, width=1, dash="dot"),
        points(mean, score, colours, "with the prediction's 95% interval", 9, error_x=error, **labels),
    ]
    return figure(traces, "predicted score", "score after fitting", xaxis={"range": ends}, yaxis={"range": ends})
