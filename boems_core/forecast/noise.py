"""A model's predictions without their noise."""

from dataclasses import replace

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.model import Model
from boems_core.gp.observations.members import Bell, Tally
from boems_core.gp.observations.predictive import Predictive

_LEAST_SPREAD = 1e-6  # of that with noise


def without_noise(model: Model, x: Floats) -> Predictive:
    """Of the value to be expected at each point, such as a count's rate. Its mean is that of a new observation."""
    predictive, scaling = model.predictive(x), model.scaling
    [member] = predictive.members
    bell = member.bell if isinstance(member, Tally) else member
    noise = scaling.y_scale**2 * model.noise_at(x, (bell.centre - scaling.y_mean) / scaling.y_scale)
    spread = np.sqrt(np.maximum(bell.spread**2 - noise, (_LEAST_SPREAD * bell.spread) ** 2))
    # Under a curved transform the noise moves the mean, and that much of it stays.
    transform = bell.transform
    expected = transform.moments(bell.centre, np.sqrt(noise))[0]
    inside = transform.admits(expected)
    centre = np.where(inside, transform.forward(np.where(inside, expected, transform.inverse(np.ones(1)))), bell.centre)
    return replace(predictive, members=(Bell(centre, spread, transform),))
