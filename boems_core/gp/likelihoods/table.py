"""The likelihoods, by name."""

from boems_core.gp.likelihoods.gaussian import Gaussian
from boems_core.gp.likelihoods.interface import Likelihood, Noise
from boems_core.gp.observations.observations import Observations

LIKELIHOODS: dict[str, type[Likelihood]] = {Gaussian.name: Gaussian}


def likelihood_of(observations: Observations, noise: Noise) -> Likelihood:
    return LIKELIHOODS[noise.likelihood](observations, noise)
