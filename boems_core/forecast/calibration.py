"""Widens or narrows a model's band by how well it has lately forecast its own series."""

import numpy as np

from boems_core.gp.solvers.dense.posterior import Posterior

_SHORTEST_MEMORY = 18  # rows
_MEMORY_SHARE = 1 / 6
_HORIZON_SHARE = 2 / 3
# As if this many errors of just the expected size had been seen too.
_TRUST_IN_THE_MODEL = 12.0


def spread_factor(posterior: Posterior) -> float:
    """The root mean square of standardized forecast errors, from every origin, recent ones counting most.

    With K = LLᵀ and y = Lz, the error at row t of a forecast made h rows earlier is the sum of the last h
    terms of row t of Lz. So every rolling origin comes from the one factorization.
    """
    n, innovations = len(posterior.y), posterior.innovations
    memory = max(_SHORTEST_MEMORY, _MEMORY_SHARE * n)
    weights = np.exp((np.arange(n) - n + 1) / memory)
    horizon = min(round(_HORIZON_SHARE * memory), n - 1)
    errors, variances = np.zeros(n), np.zeros(n)
    squares = count = 0.0
    for lag in range(horizon):
        loadings = posterior.factor.diagonal(-lag)
        errors[lag:] += loadings * innovations[: n - lag]
        variances[lag:] += loadings**2
        squares += float(weights[lag:] @ (errors[lag:] ** 2 / variances[lag:])) / horizon
        count += weights[lag:].sum() / horizon
    return float(np.sqrt((squares + _TRUST_IN_THE_MODEL) / (count + _TRUST_IN_THE_MODEL)))
