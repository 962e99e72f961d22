"""A wrong parameter errs the same way all along a path. One row hardly shows that, but a total does."""

from functools import lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.model import Model
from boems_core.gp.surface import Z95, Surface

_MOST_POINTS = 200
_LARGEST_SHARE = 0.5

_surface_of = lru_cache(maxsize=1)(Surface)


def shared_doubt(model: Model, x: Floats, noise: bool) -> float:
    """The share of each point's variance that all must have in common, for their total to allow for that doubt."""
    surface = _surface_of(model)
    if len(x) < 2 or not surface.neighbours:
        return 0.0
    some = x[np.random.default_rng(0).permutation(len(x))[:_MOST_POINTS]]
    inputs = model.scaling.inputs(some)
    means, variances = model.posterior.latent(inputs)

    def average(one: Model) -> tuple[float, float]:
        [mean], [variance] = one.posterior.averages([inputs])
        return mean, variance + noise * one.noise_at(some, means).mean() / len(x) + 1e-300

    given, doubted = average(model)[1], (surface.averaged(average).reach / Z95) ** 2
    in_lockstep = np.sqrt(variances + noise * model.noise_at(some, means)).mean() ** 2
    return float(np.clip((doubted - given) / max(in_lockstep - given, 1e-12), 0.0, _LARGEST_SHARE))
