"""A whole search as a family tree. Time runs to the right, and each parent's children hang on a bar of their own."""

from collections import defaultdict
from collections.abc import Sequence
from textwrap import wrap

import numpy as np
import plotly.graph_objects as go

from boems_core.explain.lineage import Step, descent
from boems_core.plots.evidence import score_range
from boems_core.plots.theme import ACCENT, BAD, MUTED, escape
from boems_core.plots.traces import Trace, figure, line, points, scaled_points, whole_ticks, with_labels

_BAR_HEIGHT = 22
_MOST_NAMED_BARS = 24
_SILENT: Trace = {"hoverinfo": "skip", "hovertemplate": None}


def family_figure(steps: Sequence[Step], index: int) -> go.Figure:
    """With the descent of the evaluation at `index` marked. A point's `customdata` is its evaluation's index."""
    bars = _bars(steps)
    rows = np.array([bars[step.parent.index if step.parent else None] for step in steps])
    scores = np.array([step.evaluation.score for step in steps], dtype=float)
    leads, failed = np.array([step.leads for step in steps]), np.isnan(scores)

    def links(children: Sequence[Step], color: str, name: str, width: float) -> Trace:
        ends = [(step.parent.index, step.evaluation.index) for step in children if step.parent]
        x = [at for parent, child in ends for at in (parent + 1, parent + 1, child + 1, None)]
        y = [at for parent, child in ends for at in (int(rows[parent]), int(rows[child]), int(rows[child]), None)]
        return line(x, y, color, name, width, **_SILENT)

    def models(chosen: np.ndarray, name: str, size: int, symbol: str) -> list[Trace]:
        if not (places := np.flatnonzero(chosen).tolist()):
            return []
        texts = ("<br>".join(escape(part) for one in steps[i].sentences for part in wrap(one, 48)) for i in places)
        x, y, rest = [i + 1 for i in places], rows[places].tolist(), with_labels(texts) | {"customdata": places}
        if chosen is failed:
            return [points(x, y, BAD, name, size, symbol, **rest)]
        return scaled_points(x, y, scores[places], name, size, symbol, **rest)

    youngest = {step.parent.index: step for step in steps if step.parent}
    ring: Trace = {"marker": {"line": {"width": 2}}} | _SILENT
    traces = [
        links(list(youngest.values()), MUTED, "", 1),
        links(descent(steps, index), ACCENT, "its descent", 3),
        *models(~leads & ~failed, "a model", 10, "circle"),
        *models(leads, "took the lead", 13, "diamond"),
        *models(failed, "failed", 9, "x"),
        points([index + 1], [int(rows[index])], ACCENT, "shown", 21, "circle-open", **ring),
    ]
    names = ["none" if parent is None else f"no. {parent + 1}" for parent in bars]
    ticks = (
        {"tickvals": list(bars.values()), "ticktext": names} if len(bars) <= _MOST_NAMED_BARS else {"visible": False}
    )
    low, high = score_range(scores, 0.4)
    colorbar = {"thickness": 8, "title": {"text": "score", "side": "right"}, "outlinewidth": 0}
    return figure(
        traces,
        "evaluations",
        "parent",
        xaxis={"showgrid": False} | whole_ticks(len(steps)),
        yaxis={"range": [len(bars) - 0.3, -0.7], "showgrid": False} | ticks,
        coloraxis={"colorscale": "Viridis", "cmin": low, "cmax": high, "colorbar": colorbar},
        height=130 + _BAR_HEIGHT * int(np.clip(len(bars), 5, _MOST_NAMED_BARS)),
    )


def _bars(steps: Sequence[Step]) -> dict[int | None, int]:
    """Each parent's row, by its index. A later sibling's family lies above an earlier one's, so fewer lines cross."""
    children = defaultdict[int | None, list[int]](list)
    for step in steps:
        children[step.parent.index if step.parent else None].append(step.evaluation.index)
    rows, waiting = dict[int | None, int](), list[int | None]([None])
    while waiting:
        if (parent := waiting.pop()) in children:
            rows[parent] = len(rows)
            waiting += children[parent]
    return rows
