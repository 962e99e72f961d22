"""Bayesian optimization at work on a function of one or two inputs."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from boems_core.arrays import Floats
from boems_core.bayesopt.contest import HeatResult, entrant_title
from boems_core.bayesopt.plan import best_so_far
from boems_core.plots.race import median_with_band
from boems_core.plots.theme import ACCENT, BAD, DATA, GOOD, MODEL, method_color, translucent
from boems_core.plots.traces import Z95, Trace, band, figure, line, padded, points, rule
from boems_core.teaching.stepping import Walk

_OUTLINE = {"line": {"width": 1, "color": "white"}}


def _samples(walk: Walk, color: str, name: str) -> Trace:
    x = [point["x"] for point in walk.points]
    y = [point.get("y", value) for point, value in walk.trials]
    return points(x, y, color, name, [9] * (len(x) - 1) + [14] * bool(x), marker=_OUTLINE)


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
        return _frame(walk, [*surface, _samples(walk, color, "samples")], "")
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
    return _frame(
        walk,
        [*traces, _samples(walk, color, "samples")],
        "f(x)",
        yaxis={"range": padded(low - margin, high + margin, 0.15)},
    )


def guide_figure(walk: Walk) -> go.Figure:
    """What chooses the next point, and that point."""
    guides, chosen = list(walk.guides.items()), walk.next_point
    if len(walk.ranges) == 2:
        star = points([chosen["x"]], [chosen["y"]], BAD, "next point", 16, "star", marker=_OUTLINE)
        return _frame(walk, [*(_surface(walk, values, name) for name, values in guides[-1:]), star], "")
    x = walk.axes[0]
    traces = [
        line(x, values, color, name, 1.5) for (name, values), color in zip(guides[:-1], (MODEL, DATA), strict=False)
    ]
    height = 0.0
    for name, values in guides[-1:]:
        fill = {"fill": "tozeroy", "fillcolor": translucent(GOOD, 0.15)} if values.min() >= 0 else {}
        traces.append(line(x, values, GOOD, name) | fill)
        height = float(np.interp(chosen["x"], x, values))
    traces.append(points([chosen["x"]], [height], BAD, "next point", 14, "star"))
    return _frame(
        walk, traces, "", shapes=[rule(x=chosen["x"])], yaxis={"visible": bool(guides), "exponentformat": "e"}
    )


def best_figure(walks: Mapping[str, tuple[Walk, str]], show_optimum: bool) -> go.Figure:
    """By name, each walk with its colour."""
    traces = []
    for name, (walk, color) in walks.items():
        best = best_so_far([value for _, value in walk.trials], walk.objective.direction)
        traces.append(line(1 + np.arange(len(best)), best, color, name, mode="lines+markers"))
    shapes = (
        [rule(y=walk.optimum, label="the true optimum", below=walk.objective.direction == "maximize")]
        if show_optimum
        else []
    )
    return figure(
        traces, "trials", "best value seen", shapes=shapes, xaxis={"tickformat": "d", "dtick": 1 + len(best) // 12}
    )


def moves_figure(walks: Mapping[str, tuple[Walk, str]]) -> go.Figure:
    traces = [
        line(2 + np.arange(len(walk.moves)), walk.moves, color, name, mode="lines+markers")
        for name, (walk, color) in walks.items()
    ]
    xaxis = {"tickformat": "d", "dtick": 1 + len(traces[0]["x"]) // 12}
    return figure(traces, "trials", "distance from the last point", xaxis=xaxis, yaxis={"rangemode": "tozero"})


def contest_figure(results: Sequence[HeatResult], optimum: float) -> go.Figure:
    traces = []
    for entrant in dict.fromkeys(result.entrant for result in results):
        curves = np.array([result.true_values for result in results if result.entrant == entrant])
        traces += median_with_band(
            np.arange(1, curves.shape[1] + 1, dtype=float), curves, method_color(entrant), entrant_title(entrant)
        )
    return figure(
        traces,
        "trials",
        "true value at the recommended point",
        shapes=[rule(y=optimum, label="the true optimum", below=bool(optimum > results[0].true_values[0]))],
    )
