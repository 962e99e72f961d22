"""A skewed or heavy-tailed input, on a scale on which its rows lie more evenly."""

import math
from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats

_FEWEST_VALUES = 8
_LEAST_GAIN = 0.05  # in log density for each row, of a normal distribution


@dataclass(frozen=True)
class Warp:
    """Straight within `width` of `centre`, and a logarithm beyond. At `median` it keeps the input's value and unit."""

    dim: int
    centre: float
    width: float
    median: float

    def __call__(self, values: Floats) -> Floats:
        bent = np.arcsinh((values - self.centre) / self.width) - math.asinh((self.median - self.centre) / self.width)
        return self.median + bent * math.hypot(self.width, self.median - self.centre)


def warp_for(dim: int, values: Floats) -> Warp | None:
    """That which makes the `values` of the input `dim` most nearly normal, or None if they are so already."""
    if len(distinct := np.unique(values)) < _FEWEST_VALUES:
        return None
    median, bulk = float(np.median(values)), float(np.ptp(np.quantile(distinct, [0.25, 0.75])))

    def gain(warp: Warp) -> float:
        slopes = math.hypot(warp.width, median - warp.centre) / np.hypot(warp.width, values - warp.centre)
        return float(np.log(slopes).mean() - np.log(warp(values).std() / values.std()))

    centres = [distinct[0], median, distinct[-1], *[0.0] * bool(distinct[0] > 0)]
    # About the median, a narrow width would tear the bulk apart.
    shares = {centre: (1.0,) if distinct[0] < centre < distinct[-1] else (0.02, 0.1, 0.3, 1.0) for centre in centres}
    best = max(
        (Warp(dim, float(centre), share * bulk, median) for centre in shares for share in shares[centre]), key=gain
    )
    return best if gain(best) > _LEAST_GAIN else None
