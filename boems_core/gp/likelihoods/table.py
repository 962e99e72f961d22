"""The likelihoods, by name."""

from dataclasses import replace

import numpy as np

from boems_core.gp.likelihoods.amounts import Amounts
from boems_core.gp.likelihoods.circular import Circular
from boems_core.gp.likelihoods.counts import Counts
from boems_core.gp.likelihoods.gaussian import Gaussian
from boems_core.gp.likelihoods.interface import Likelihood, Noise
from boems_core.gp.observations.observations import Observed

LIKELIHOODS: dict[str, type[Likelihood]] = {one.name: one for one in (Gaussian, Counts, Amounts, Circular)}


def likelihood_of(observed: Observed, noise: Noise) -> Likelihood:
    """The likelihood of the `observed` rows, with the values of `noise`.

    Of a noise that was fitted under another likelihood, only the outliers carry over.
    """
    observations = observed.observations
    kind = LIKELIHOODS[observations.likelihood]
    if noise.likelihood != kind.name:
        noise = Noise(kind.name, outliers=noise.outliers * kind.takes_outliers)
    if noise.outliers and observed.protected[list(noise.outliers)].any():
        noise = replace(noise, outliers=tuple(row for row in noise.outliers if not observed.protected[row]))
    if observed.refused.any():
        noise = replace(
            noise, outliers=tuple(np.union1d(noise.outliers, np.flatnonzero(observed.refused)).astype(int).tolist())
        )
    return kind(observed, noise)
