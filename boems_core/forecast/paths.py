"""Joint sample paths of the averaged forecast.

A path follows one of the models. Its points are correlated as that model's are, and each has exactly the
distribution that the forecast reports, since it is drawn through that distribution's quantiles: a Gaussian copula.
"""

import numpy as np
from scipy.linalg import LinAlgError, cholesky, solve_triangular
from scipy.special import ndtr

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_PATH_POINTS, MAX_PATH_VALUES
from boems_core.data.blanks import filled_in
from boems_core.forecast.draws import Draws, OwnDraws
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.shared_doubt import shared_doubt
from boems_core.gp.model import Model
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.predictive import Predictive

# More points than these three together are drawn a block at a time, given the function at anchors all along the
# path, which carry its slow parts, and given the points just before the block, which carry the quick ones.
_ANCHORS, _BEFORE, _BLOCK = 400, 200, 600
_JITTERS = 10.0 ** np.arange(-10, 1, 2)  # of each point's variance
_RAREST = 1e-12


def check_paths(points: int, count: int = 1) -> None:
    if points > MAX_PATH_POINTS:
        raise InputError(
            f"Totals and paths take at most {MAX_PATH_POINTS:,} rows, not {points:,}. Forecast fewer steps, or "
            "make the steps longer with --every."
        )
    if not 1 <= count <= (most := MAX_PATH_VALUES // max(points, 1)):
        raise InputError(f"The number of paths over {points:,} rows must be from 1 to {most:,}, not {count:,}.")


def enough_paths(points: int) -> int:
    """For a band: the ends of a 95% one are then good to about 2% of its half-width, or 4% past 2,500 points."""
    return 4_000 if points <= 2_500 else 1_000


def sample_paths(forecaster: Forecaster, x: Floats, count: int, seed: int = 0, noise: bool = True) -> Floats:
    """(count, m), at these (m, d) coordinates."""
    check_paths(len(x), count)
    predictive = forecaster.predictive(x, noise=noise)
    return paths_of(forecaster, x, predictive, OwnDraws(count, np.random.default_rng(seed)), noise)


def paths_of(forecaster: Forecaster, x: Floats, predictive: Predictive, draws: Draws, noise: bool) -> Floats:
    """`predictive` is the forecaster's at `x`."""
    time, x = forecaster.dataset.time_input, filled_in(forecaster.dataset.given_x, x)
    order = np.arange(len(x)) if time is None else np.argsort(x[:, time], kind="stable")
    times, back = x[order, time or 0], np.argsort(order)
    paths, lasting = draws.steps(times), draws.lasting(3 + _ANCHORS * (len(x) > _ANCHORS + _BEFORE + _BLOCK))
    # From the lowest model to the highest, so that series which share their draws err the same way.
    ranks = np.argsort([member.moments()[0].sum() for member in predictive.members], kind="stable")
    chosen = ranks[np.searchsorted(np.cumsum(predictive.weights[ranks])[:-1], ndtr(lasting[:, 0]))]
    odd = _which_outlier(predictive, draws, times, ndtr(lasting[:, 1]))
    shared = shared_doubt(forecaster.models[0], x[order], noise)
    for place in np.unique(chosen):
        own, model = chosen == place, forecaster.models[place * len(forecaster.models) // len(predictive.members)]
        normal = _correlated(model, x[order], paths[own], lasting[own, 3:], noise)
        normal = np.sqrt(1 - shared) * normal + np.sqrt(shared) * lasting[own, 2:3]
        chances = np.clip(ndtr(normal[:, back]), _RAREST, 1 - _RAREST)
        values = predictive.members[place].quantile(chances)
        for kind, (_, outlier, _) in enumerate(predictive.outliers):
            rows, columns = np.nonzero(odd[own][:, back] == kind)
            there = Normal(outlier.centre[columns], outlier.spread[columns])
            values[rows, columns] = there.quantile(chances[rows, columns])
        paths[own] = values
    if predictive.is_whole:
        return np.clip(np.rint(paths), np.ceil(predictive.low), np.floor(predictive.high)) + 0.0
    return np.clip(paths, predictive.low, predictive.high)


def _which_outlier(predictive: Predictive, draws: Draws, times: Floats, luck: Floats) -> Floats:
    """For each path and time, a place in `outliers`, or one past them. Most come singly, but a new level stays."""
    if not predictive.outliers:
        return np.zeros((len(luck), 0))
    lasting, single = ([one.chance * (one.lasts == lasts) for one in predictive.outliers] for lasts in (True, False))
    kinds = np.searchsorted(np.cumsum(single) / (1 - sum(lasting)), ndtr(draws.oddities(times))).astype(np.int16)
    kinds[luck < sum(lasting)] = np.searchsorted(np.cumsum(lasting), luck[luck < sum(lasting), None])
    return kinds


def _correlated(model: Model, x: Floats, white: Floats, at_anchors: Floats, noise: bool) -> Floats:
    """Standard normal numbers with the correlations of the model's predictions, from independent ones."""
    count = at_anchors.shape[1]
    # At random, because a fixed stride could meet a cycle at one phase only.
    anchors = x[np.sort(np.random.default_rng(0).choice(len(x), count, replace=False))]
    found, size = np.empty_like(white), _BLOCK if count else len(x)
    for start in range(0, len(x), size):
        before, block = slice(max(start - _BEFORE, 0), start), slice(start, start + size)
        factor = _correlation_factor(model, anchors, x[before.start : block.stop], noise)[count:]
        known = start - before.start
        slow, quick = at_anchors @ factor[:, :count].T, factor[:, count:]
        earlier = solve_triangular(quick[:known, :known], (found[:, before] - slow[:, :known]).T, lower=True).T
        found[:, block] = slow[:, known:] + np.hstack([earlier, white[:, block]]) @ quick[known:].T
    return found


def _correlation_factor(model: Model, anchors: Floats, x: Floats, noise: bool) -> Floats:
    """Cholesky's, over the function at the anchors and then the predictions at `x`."""
    mean, covariance = model.joint(np.vstack([anchors, x]))
    variances = np.maximum(np.diag(covariance), _RAREST)
    if noise:
        variances[len(anchors) :] += model.noise_at(x, mean[len(anchors) :])
    covariance /= np.sqrt(np.outer(variances, variances))
    for jitter in _JITTERS:
        np.fill_diagonal(covariance, 1 + jitter)
        try:
            return cholesky(covariance / (1 + jitter), lower=True)
        except (LinAlgError, ValueError):
            continue
    raise InputError(f"The model {model.kernel} gives no paths this far from the data. Forecast fewer steps.")
