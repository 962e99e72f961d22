"""Curves of an angle, which leave the chart at one edge and come back at the other."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.ndimage import binary_dilation

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.model import Model
from boems_core.gp.observations.suspects import runs_of
from boems_core.gp.observations.transforms import Angle
from boems_core.plots.theme import band_color
from boems_core.plots.traces import Trace, line


def angle_of(model: Model | None) -> Angle | None:
    """The circle on which the `model`'s target lies, if it does."""
    return transform if model and isinstance(transform := model.observations.transform, Angle) else None


def wrapped_axis(angle: Angle) -> dict[str, Any]:
    """The layout of an axis that is one turn long."""
    return {
        "range": [angle.start, angle.start + angle.turn],
        "tick0": angle.start,
        "dtick": angle.turn / 4,
        "tickformat": ".4~r",
    }


def wrapped_line(angle: Angle, x: Any, y: Floats, color: str, name: str, **rest: Any) -> Trace:
    """As `line`. From each value to the next it goes the short way round."""
    pieces = [(rows, y[rows] + shift) for rows, shift in _passes(angle, y, y, y)]
    return line(*_joined(x, pieces), color, name, **rest)


def wrapped_band(angle: Angle, x: Any, centre: Floats, lower: Floats, upper: Floats, color: str, name: str) -> Trace:
    """One trace that fills the space from `lower` to `upper`, which lie on either side of `centre`."""
    outlines = [
        (np.append(rows, rows[::-1]), np.append(lower[rows] + shift, (upper[rows] + shift)[::-1]))
        for rows, shift in _passes(angle, centre, lower, upper)
    ]
    style: Trace = {"fill": "toself", "fillcolor": band_color(color), "hoverinfo": "skip", "hovertemplate": None}
    return line(*_joined(x, outlines), color, name, width=0, **style)


def _passes(angle: Angle, centre: Floats, lower: Floats, upper: Floats) -> Iterator[tuple[Indices, Floats]]:
    """The rows of each pass across the chart, with one beyond each edge, and the whole turns to add to them."""
    unwound = np.unwrap(centre, period=angle.turn) - centre
    low, high = ((end + unwound - angle.start) / angle.turn for end in (lower, upper))
    for turn in range(math.floor(low.min()), math.floor(high.max()) + 1):
        for run in runs_of(binary_dilation((high >= turn) & (low < turn + 1))):
            yield np.arange(len(centre))[run], unwound[run] - turn * angle.turn


def _joined(x: Any, pieces: list[tuple[Indices, Floats]]) -> tuple[list[Any], list[Any]]:
    """With a gap after each piece."""
    places = np.asarray(x)
    return (
        [one for rows, _ in pieces for one in (*places[rows].tolist(), None)],
        [one for _, y in pieces for one in (*y.tolist(), None)],
    )
