"""The outliers that a forecast expects: as frequent and as large as those that the series has shown."""

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.gp.likelihoods.heavy_tails import Offsets
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.predictive import Outlier
from boems_core.gp.observations.suspects import runs_of

_GROUPS = 3  # on each side
# Three occasions may be slips of the pen. So none counts as larger or longer than the fourth.
_TO_BE_BELIEVED = 4
_SCATTER = 0.25  # of one outlier's distance: how far the next may differ from it
# As if the series had shown so many new levels, and so many lone slips: a lone last outlier then begins a new level one
# time in 25, which a 95% band holds. Passing runs grow rare with the cube of their length.
_NEW_LEVELS, _SLIPS = 1 / 3, 8.0
_PAST_BELIEF = 10.0  # times the range of the ordinary rows


def expected_outliers(
    offsets: Offsets, outliers: Mask, x: Floats, mean: Floats, errors: Floats | None, spread: Floats
) -> tuple[Outlier, ...]:
    """At the coordinates `x`, where the function has this `mean` and an ordinary row this `spread`."""
    data = offsets.likelihood.observed.dataset
    expected, unit = offsets.scale_at(x, mean, errors)
    runs, sizes = runs_of(outliers, data.is_series), offsets.sizes
    reach = np.ptp(data.y[~outliers]) / np.median(offsets.scale[1])

    def outlier(chance: float, some: Floats, where: Mask | bool = True) -> Outlier:
        scatter = np.hypot(some.std(), _SCATTER * some.mean() / np.sqrt(len(some)))
        return Outlier(chance, Normal(expected + where * unit * some.mean(), np.hypot(spread, where * unit * scatter)))

    found, lasting = [], chance_of_new_level(offsets, outliers)
    if lasting:
        is_ahead = x[:, data.time_input] >= data.x[runs[-1].start, data.time_input]
        found.append(outlier(lasting, sizes[runs[-1]][-3:], is_ahead)._replace(lasts=True))
    largest, longest = (
        sorted(values)[-_TO_BE_BELIEVED] if len(runs) >= _TO_BE_BELIEVED else 0
        for values in ([np.abs(sizes[run]).max() for run in runs], [run.stop - run.start for run in runs])
    )
    counted = [
        np.quantile(sizes[run], (np.arange(n := min(run.stop - run.start, max(longest, 1))) + 0.5) / n) for run in runs
    ]
    seen = np.sort(np.clip(np.concatenate(counted), -(most := max(largest, reach)), most))
    for side in (seen[seen < 0], seen[seen >= 0]):
        groups = (some for some in np.array_split(side, _GROUPS) if len(some))
        found += [outlier((1 - lasting) * len(some) / (len(data) + 1), some) for some in groups]
    return tuple(found)


def chance_of_new_level(offsets: Offsets, outliers: Mask) -> float:
    """That the outliers with which a series ends show how it goes on. Earlier runs as long, which passed, say no."""
    data = offsets.likelihood.observed.dataset
    if not (data.is_series and outliers[-1]):
        return 0.0
    *earlier, length = (run.stop - run.start for run in runs_of(outliers))
    if length == 1 and abs(data.y[-1] - offsets.scale[0][-1]) > _PAST_BELIEF * np.ptp(data.y[~outliers]):
        return 0.0
    passed = sum(other >= length for other in earlier) + (1 / length**3 if length > 1 else _SLIPS)
    return _NEW_LEVELS / (_NEW_LEVELS + passed)
