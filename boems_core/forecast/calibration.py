"""Widens or narrows a model's band by how well it has lately forecast its own series."""

import numpy as np

from boems_core.gp.model import Model
from boems_core.gp.solvers.posterior import ORDERED_ROWS

_SHORTEST_MEMORY = 18  # rows
_MEMORY_SHARE = 1 / 6
_HORIZON_SHARE = 2 / 3
# As if this many errors of just the expected size had been seen too.
_TRUST_IN_THE_MODEL = 12.0


def spread_factor(model: Model) -> float:
    """The root mean square of standardized forecast errors, from every origin, recent ones counting most."""
    posterior, n = model.posterior, min(len(model.rows), ORDERED_ROWS)
    memory = max(_SHORTEST_MEMORY, _MEMORY_SHARE * n)
    weights = np.exp((np.arange(n) - n + 1) / memory) * ~model.outliers[-n:]
    horizon = min(round(_HORIZON_SHARE * memory), n - 1)
    squares = count = 0.0
    for errors in posterior.rolling_errors(horizon):
        errors = errors[-n:]
        squares += float(weights[-len(errors) :] @ errors**2) / horizon
        count += weights[-len(errors) :].sum() / horizon
    return float(np.sqrt((squares + _TRUST_IN_THE_MODEL) / (count + _TRUST_IN_THE_MODEL)))
