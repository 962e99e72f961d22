"""The one move that is written by hand. No scan shows a late jump, since a model sets the rows after it aside."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.fitting.task import Fit
from boems_core.gp.observations.suspects import mask_of, runs_of
from boems_core.kernels.tree import ChangePoint, add
from boems_core.search.brief import Brief
from boems_core.search.moves import Move

_LATE = 0.8  # A jump in the last fifth decides the forecast. An earlier one is a move like any other.
_NEARBY = 3  # rows
_MOST_JUMPS = 2  # the latest


def jumps_of(fit: Fit, brief: Brief) -> Iterator[Move]:
    """Takes the fit's largest error, or a run of its outliers, for the start of a new level."""
    problem = brief.problem
    if (time := problem.time_input) is None or time not in brief.grammar.changepoint_inputs:
        return
    times, y = problem.rows.x[:, time], (problem.observed or problem).rows.y
    outliers = mask_of(fit.noise.outliers, problem.size)
    for level, first in product(brief.grammar.on(time).levels[:1], _firsts(fit, times, y, runs_of(outliers))):
        step = np.median(y[first : first + _NEARBY]) - np.median(y[max(first - 2 * _NEARBY, 0) : first])
        side = level.with_values({"variance": max(float(step**2), 4 * (fit.noise.scale or 0.0))})
        place = {"location": float(times[first - 1 : first + 1].mean()), "width": problem.finest_step / 8}
        kept = [run for run in runs_of(outliers) if not run.start - _NEARBY <= first < run.stop + _NEARBY]
        noise = replace(fit.noise, outliers=tuple(row for run in kept for row in range(run.start, run.stop)))
        make = partial(add, (fit.tree, ChangePoint((side, side), time).with_values(place)))
        yield Move("jump", "take a jump for a new level", make, noise=noise, is_urgent=first > _LATE * len(y))


def _firsts(fit: Fit, times: Floats, y: Floats, runs: list[slice]) -> list[int]:
    """The row after each jump, the sharpest first. A model that can't jump takes the rows beside one for outliers."""
    firsts = [int(np.searchsorted(times, at)) for at in fit.clues.jumps]
    firsts = [next((run.start for run in runs if run.stop == first), first) for first in firsts]
    for run in (run for run in runs if run.start and run.stop - run.start > 1):
        steps = np.diff(y[run.start - 1 : run.stop + 1])
        if run.stop == len(y) or abs(steps.sum()) > 0.7 * np.abs(steps).max():  # it does not come back
            firsts.append(run.start + int(np.abs(steps).argmax()))
    latest = sorted({first for first in firsts if 0 < first < len(y) - 1})[-_MOST_JUMPS:]
    return sorted(latest, key=lambda first: -abs(y[first] - y[first - 1]))
