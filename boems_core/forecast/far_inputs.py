"""Beyond an input's past range, a model's effect of it goes on only as far as the rows make that effect clear."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.likelihoods.interface import Latent
from boems_core.gp.model import Model

_CLEAR = 3.0  # standard deviations, at which half of the further effect counts
_AT_ONCE = 100  # rows


def latent_beyond(model: Model, x: Floats) -> Latent:
    """At these (m, d) coordinates. A slope that chance gave an idle input would else be drawn out without end."""
    (mean, variance), data = model.latent(x), model.dataset
    is_number = np.array([one.kind == "number" and dim != data.time_input for dim, one in enumerate(data.inputs)])
    edge = np.where(is_number, np.clip(x, data.x.min(axis=0), data.x.max(axis=0)), x)
    beyond = np.flatnonzero((edge != x).any(axis=1))
    for rows in (beyond[start : start + _AT_ONCE] for start in range(0, len(beyond), _AT_ONCE)):
        points = np.vstack([x[rows], edge[rows], np.where(edge == x, x, np.median(data.x, axis=0))[rows]])
        means, covariance = model.posterior.joint(model.scaling.inputs(points))
        apart = np.kron([[1, -1, 0], [0, 1, -1]], np.eye(len(rows)))
        effects, doubts = apart @ means, np.maximum(np.sum(apart @ covariance * apart, axis=1), 1e-300)
        # The shares that don't count, of the effect from the edge on and of that from the median to the edge.
        further, within = np.split(1 / (1 + np.minimum(effects**2 / doubts / _CLEAR**2, 1e9) ** 2), 2)
        mean[rows] -= further * effects[: len(rows)]
        # An input that does nothing within its range either is not likely to do much beyond it.
        at_edge = np.diag(covariance)[len(rows) : 2 * len(rows)]
        variance[rows] -= np.minimum(further, within) * np.maximum(variance[rows] - at_edge, 0.0)
    return Latent(mean, variance)
