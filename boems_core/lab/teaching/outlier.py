"""One point of a canvas at any height, and the two likelihoods that are fitted to the result."""

from dataclasses import replace
from functools import lru_cache

from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.model import Model
from boems_core.gp.observations.observations import Observations, Target
from boems_core.gp.priors import priors_from
from boems_core.kernels.tree import base
from boems_core.lab.teaching.canvas import Canvas


@lru_cache(64)
def fitted_with_point_at(canvas: Canvas, row: int, height: float, heavy_tailed: bool) -> Model:
    """SE and its noise, fitted as a search would fit them, with the `canvas`'s point `row` moved to this `height`."""
    y = canvas.data.y.copy()
    y[row] = height
    data, observations = (
        replace(canvas.data, y=y),
        Observations(canvas.scaling, target=Target(has_outliers=heavy_tailed)),
    )
    problem = Problem.of(data, observations)
    found = fit(FitTask(problem, base("SE", 0), priors_from("wide"), (0,)))
    return Model(data, observations, found, found.laplace, problem=problem)
