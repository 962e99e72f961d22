"""Bayesian optimization at work on a function of one or two inputs."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral
from boems_core.gp.surface import Z95
from boems_core.lab.bayesopt.contest import HeatResult, by_entrant, entrant_title
from boems_core.lab.teaching.stepping import Walk
from boems_core.plots.race import median_with_band
from boems_core.plots.theme import ACCENT, BAD, DATA, GOOD, MODEL, method_color, translucent
from boems_core.plots.traces import Trace, band, figure, line, padded, points, rule, whole_ticks

_OUTLINE = {"line": {"width": 1, "color": "white"}, "opacity": 1}


def _samples(walk: Walk, color: str, floor: float = 0.0) -> list[Trace]:
    """The latest is larger. In one input a failed trial has no height, so it is marked at `floor`."""
    failed = np.array([value is None for _, value in walk.trials], dtype=bool)
    x = np.array([point["x"] for point in walk.points])
    y = np.array([point.get("y", floor if value is None else value) for point, value in walk.trials])
    sizes = np.where(np.arange(len(x)) == len(x) - 1, 14, 9)
    name = "noisy samples" if walk.objective.noise else "samples"
    traces = [points(x[~failed], y[~failed], color, name, sizes[~failed].tolist(), marker=_OUTLINE, cliponaxis=False)]
    if failed.any():
        hover = "x = %{x}<br>the function has no value here<extra></extra>"
        traces.append(points(x[failed], y[failed], BAD, "failed", 12, "x", hovertemplate=hover))
    return traces


def _optimum_rule(optimum: float | None, direction: str) -> list[Trace]:
    label = f"the true optimum, {numeral(optimum)}"
    return [] if optimum is None else [rule(y=optimum, label=label, below=direction == "minimize")]


def _surface(walk: Walk, values: Floats, name: str) -> Trace:
    x, y = walk.axes
    style = {"colorscale": "Viridis", "line": {"width": 0}, "ncontours": 24, "colorbar": {"thickness": 10}}
    return {"type": "contour", "x": x, "y": y, "z": values.reshape(len(y), len(x)), "name": name} | style


def _frame(walk: Walk, traces: list[Trace], y_title: str, **layout: object) -> go.Figure:
    ends = [[one.low, one.high] for one in walk.ranges]
    if len(ends) == 2:
        return figure(traces, "x", "y", xaxis={"range": ends[0]}, yaxis={"range": ends[1]})
    return figure(traces, "x", y_title, xaxis={"range": padded(ends[0][0], ends[0][1], 0.015)}, **layout)


def function_figure(walk: Walk, truth: bool = True, belief: bool = True, color: str = ACCENT) -> go.Figure:
    """In two inputs only one surface fits: the true one if it is asked for, else the surrogate's mean."""
    known = walk.belief if belief else None
    if len(walk.ranges) == 2:
        surface = [_surface(walk, walk.truth, "true")] if truth else [_surface(walk, known[0], "mean")] if known else []
        return _frame(walk, [*surface, *_samples(walk, color)], "")
    x, traces = walk.axes[0], []
    if known:
        mean, std = known
        traces += [
            *band(x, mean - Z95 * std, mean + Z95 * std, MODEL, "95% band, no noise"),
            line(x, mean, MODEL, "surrogate"),
        ]
    traces += [line(x, walk.truth, DATA, "true function", dash="dash")] if truth else []
    low, high = np.nanquantile(walk.truth, [0.005, 0.995])
    margin = 2.5 * walk.objective.noise
    readings = [value for _, value in walk.trials if value is not None]
    limits = padded(min([low - margin, *readings]), max([high + margin, *readings]), 0.15)
    floor = limits[0] + 0.04 * (limits[1] - limits[0])
    return _frame(walk, [*traces, *_samples(walk, color, floor)], "f(x)", yaxis={"range": limits})


def guide_figure(walk: Walk) -> go.Figure:
    """What rates the next point, the candidates that it is chosen from, and that point."""
    guides, chosen, count = list(walk.guides.items()), walk.next_point, len(walk.places)
    along = [one.numbers_at(x) for one, x in zip(walk.ranges, walk.candidates.T, strict=True)]
    if len(walk.ranges) == 2:
        traces = [_surface(walk, values[:count], name) for name, values in guides[-1:]]
        traces += [points(along[0], along[1], DATA, "candidates", 5, marker=_OUTLINE)] * bool(guides)
        return _frame(walk, [*traces, points([chosen["x"]], [chosen["y"]], BAD, "next point", 16, "star")], "")
    # The curves pass through the candidates too, since a peak may be narrower than the grid.
    x, order = np.unique(np.append(walk.axes[0], along[0]), return_index=True)
    colors, height, yaxis = (MODEL, DATA), 0.0, dict[str, object](visible=bool(guides), exponentformat="e")
    traces = [line(x, y[order], color, name, 1.5) for (name, y), color in zip(guides[:-1], colors, strict=False)]
    for name, values in guides[-1:]:
        is_filled, height = values.min() >= 0 and not walk.seeks_lowest_guide, values[count]
        fill = {"fill": "tozeroy", "fillcolor": translucent(GOOD, 0.15)} if is_filled else {}
        traces += [line(x, values[order], GOOD, name) | fill, points(along[0], values[count:], DATA, "candidates", 6)]
        if name.startswith("log"):  # which falls without end
            yaxis["range"] = padded(4 * height - 3 * values.max(), values.max())
    traces.append(points([chosen["x"]], [height], BAD, "next point", 14, "star"))
    return _frame(walk, traces, "", shapes=[rule(x=chosen["x"])], yaxis=yaxis)


def best_figure(walks: Mapping[str, tuple[Walk, str]], truth: bool) -> go.Figure:
    """By name, each walk with its colour. A noisy reading can pass the optimum, so the truth is drawn beside it."""
    traces = []
    for name, (walk, color) in walks.items():
        best, is_noisy = walk.best_trials, bool(walk.objective.noise)
        steps, readings = 1 + np.arange(len(best)), np.array([trial and trial.value for trial in best], dtype=float)
        label = ": ".join(filter(None, [name, "noisy reading" * is_noisy]))
        traces.append(line(steps, readings, color, label, mode="lines+markers"))
        if truth and is_noisy:
            values = np.array([walk.true_value(trial) for trial in best])
            traces.append(line(steps, values, color, "its true value", dash="dash"))
    shapes = _optimum_rule(walk.optimum, walk.objective.direction) if truth else []
    heights = np.concatenate([*(trace["y"] for trace in traces), [shape["y0"] for shape in shapes]])
    xaxis = whole_ticks(len(best))
    return figure(traces, "trials", "best so far", shapes=shapes, xaxis=xaxis, yaxis=_with_room_for_a_label(heights))


def _with_room_for_a_label(heights: Floats) -> Trace:
    known = heights[np.isfinite(heights)]
    return {"range": padded(known.min(), known.max(), 0.16)} if len(known) else {}


def moves_figure(walks: Mapping[str, tuple[Walk, str]]) -> go.Figure:
    """How far each trial lies from the one before. `walks` has each walk with its colour, by name."""
    traces = [
        line(2 + np.arange(len(walk.moves)), walk.moves, color, name, mode="lines+markers")
        for name, (walk, color) in walks.items()
    ]
    xaxis = whole_ticks(len(traces[0]["x"]))
    return figure(traces, "trials", "distance from the last point", xaxis=xaxis, yaxis={"rangemode": "tozero"})


def contest_figure(results: Sequence[HeatResult], optimum: float | None, direction: str) -> go.Figure:
    """Each entrant's median over seeds of the true value that it has reached, and the `optimum` if it is known."""
    traces = []
    for entrant, own in by_entrant(results).items():
        curves = np.array([result.true_values for result in own])
        steps = np.arange(1, curves.shape[1] + 1, dtype=float)
        traces += median_with_band(steps, curves, method_color(entrant), entrant_title(entrant))
    shapes = _optimum_rule(optimum, direction)
    yaxis = _with_room_for_a_label(np.concatenate([*(trace["y"] for trace in traces), [s["y0"] for s in shapes]]))
    xaxis = whole_ticks(max((len(result.true_values) for result in results), default=0))
    return figure(traces, "trials", "true value at the recommended point", shapes=shapes, xaxis=xaxis, yaxis=yaxis)
