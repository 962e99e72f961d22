"""Edits that take a model's largest error, or a run of its outliers, for the start of a new level."""

from dataclasses import replace
from itertools import product

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.fitting.task import Fit
from boems_core.gp.observations.suspects import mask_of, runs_of
from boems_core.kernels.tree import ChangePoint
from boems_core.search.brief import Brief
from boems_core.search.edits import Edit
from boems_core.search.records import Evaluation

NEW_LEVEL = "take a jump for a new level"
_WEIGHT, _LATE = 20.0, 0.8  # A jump in the last fifth decides the forecast. An earlier one is an edit like any other.
_NEARBY = 3  # rows
_MOST_JUMPS = 2  # the latest


def jumps_of(evaluation: Evaluation, brief: Brief) -> list[Edit]:
    fit, problem, edits = evaluation.fit, brief.problem, []
    if fit is None or (time := problem.time_input) is None or time not in brief.grammar.changepoint_inputs:
        return []
    times, y = problem.rows.x[:, time], (problem.observed or problem).rows.y
    outliers = mask_of(fit.noise.outliers, problem.size)
    for level, first in product(brief.grammar.on(time).levels[:1], _firsts(fit, times, y, runs_of(outliers))):
        step = np.median(y[first : first + _NEARBY]) - np.median(y[max(first - 2 * _NEARBY, 0) : first])
        side = level.with_values({"variance": max(float(step**2), 4 * (fit.noise.scale or 0.0))})
        place = {"location": float(times[first - 1 : first + 1].mean()), "width": problem.finest_step / 8}
        kept = [run for run in runs_of(outliers) if not run.start - _NEARBY <= first < run.stop + _NEARBY]
        noise = replace(fit.noise, outliers=tuple(row for run in kept for row in range(run.start, run.stop)))
        child = evaluation.child(fit.tree + ChangePoint((side, side), time).with_values(place), NEW_LEVEL)
        edits.append(Edit(NEW_LEVEL, _WEIGHT if first > _LATE * len(y) else 1.0, replace(child, noise=noise)))
    return edits


def _firsts(fit: Fit, times: Floats, y: Floats, runs: list[slice]) -> list[int]:
    """The first row after each jump. A model that can't jump takes the rows beside one for outliers."""
    firsts = [int(np.searchsorted(times, at)) for at in fit.clues.jumps]
    firsts = [next((run.start for run in runs if run.stop == first), first) for first in firsts]
    for run in (run for run in runs if run.start and run.stop - run.start > 1):
        steps = np.diff(y[run.start - 1 : run.stop + 1])
        if run.stop == len(y) or abs(steps.sum()) > 0.7 * np.abs(steps).max():  # it does not come back
            firsts.append(run.start + int(np.abs(steps).argmax()))
    return sorted({first for first in firsts if 0 < first < len(y) - 1})[-_MOST_JUMPS:]
