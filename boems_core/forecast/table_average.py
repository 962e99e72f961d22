"""The forecast of a table: which of a search's models it averages, with what weights, and how wide its band is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from scipy.special import ndtri, softmax

from boems_core.base.arrays import Floats, Indices
from boems_core.forecast.far_inputs import latent_beyond
from boems_core.gp.likelihoods.interface import Latent
from boems_core.gp.model import Model
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.suspects import wild
from boems_core.gp.observations.transforms import Angle
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS
from boems_core.kernels.tree import leaves
from boems_core.search.informed_starts import START
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult

_TEMPERATURE = 4.0
_LEADERS, _LEADERS_OF_MANY_ROWS = 8, 3
_SMALLEST_WEIGHT = 0.01
# A search overfits by tens in log evidence. So its opening models keep this much, as the first does among those,
# until they fall further behind than that.
_SHARE_OF_PLAINER, _LAG_THAT_HALVES_IT, _MOST_LAG_FOR_A_ROW = 0.7, 30.0, 0.4
_FEWEST_TO_STACK, _HALF_STACKED = 100, 600  # rows
_STARTS_STACKED, _RESAMPLES = 5, 20
_TRUST_IN_THE_BAND = 100  # as if so many more rows had shown it to be right
_LEVEL = 0.95
_RULED_OUT = 10.0  # in log evidence
_ROWS_IN_A_RANGE, _MOST_RANGES = 500, 8  # of levels, with one factor for the band

Belief = tuple[Floats, Latent]
"""Coordinates, and the function there."""


def averageable(result: SearchResult) -> list[Evaluation]:
    """The best model and those that can join it, in their ranking. An angle can't be averaged with a plain number."""
    return [e for e in result.ranked if (e.transform == Angle.name) == (result.ranked[0].transform == Angle.name)]


def table_weights(result: SearchResult) -> list[tuple[Evaluation, float]]:
    """The heaviest first. The evidence sets them and, the more rows there are, the errors on rows left out."""
    rows = result.setup.problem(result.best_evaluation.transform).size
    alike = averageable(result)
    most = _LEADERS_OF_MANY_ROWS if rows > MOST_DENSE_ROWS else _LEADERS
    errors_of = cache(lambda index: _errors(result.model(index)))

    def by_evidence(among: Sequence[Evaluation]) -> Floats:
        found = np.zeros(len(result.evaluations))
        found[[one.index for one in among]] = softmax([one.merit * rows / _TEMPERATURE for one in among])
        return found

    def with_stacking(weights: Floats, among: Sequence[Evaluation]) -> Floats:
        if rows < _FEWEST_TO_STACK or not among[1:] or among[0].transform == Angle.name:
            return weights
        # An average gains from models that differ, which a search's leaders hardly do.
        by_transform = {one.transform: one for one in reversed(among)}.values()
        rivals = sorted({one.index for one in (*among[:3], *starts[:_STARTS_STACKED], *by_transform)})
        share = rows / (rows + _HALF_STACKED)
        weights = (1 - share) * weights
        weights[rivals] += share * _stacked(np.column_stack(list(map(errors_of, rivals))))
        return weights

    def with_share(weights: Floats, plainer: Floats, lag: float) -> Floats:
        halving = min(_LAG_THAT_HALVES_IT / rows, _MOST_LAG_FOR_A_ROW)
        return weights + (plainer - weights) * _SHARE_OF_PLAINER / (1 + (lag / halving) ** 4)

    starts = [e for e in alike if e.origin.operator == START]
    weights = with_stacking(by_evidence(alike[:most]), alike)
    if firsts := [e for e in starts if e.as_parent.key == result.evaluations[0].as_parent.key]:
        opening = with_share(by_evidence(starts), by_evidence(firsts), starts[0].merit - firsts[0].merit)
        weights = with_share(weights, with_stacking(opening, starts), alike[0].merit - starts[0].merit)
    kept = [index for index in np.argsort(-weights, kind="stable")[:most] if weights[index] >= _SMALLEST_WEIGHT]
    return [(result.evaluations[index], float(weights[index] / weights[kept].sum())) for index in kept]


def _errors(model: Model) -> Floats:
    """Of its rows but wild ones, each predicted from the others."""
    model, y = replace(model), model.dataset.y[model.rows]  # a copy, whose matrices are soon freed
    left_out = _left_out(model, np.arange(len(y)), *model.posterior.leave_one_out)
    return (model.predictor.at(*left_out).mean - y)[~wild(y)] * _optimism(model)


def _stacked(errors: Floats) -> Floats:
    """The weights of least squared error for (rows, models) `errors`, averaged over a Bayesian bootstrap."""
    from scipy.optimize import nnls  # slow to load, and a series does without it

    errors = errors / (np.linalg.norm(errors, axis=0).min() or 1.0)
    found, aim = np.zeros(errors.shape[1]), np.append(np.zeros(len(errors)), 1.0)
    for counts in np.random.default_rng(0).exponential(size=(_RESAMPLES, len(errors), 1)):
        # The last row asks for a sum of 1. Whatever sum comes out, the proportions are the best.
        weights = nnls(np.vstack([errors * np.sqrt(counts), np.ones(len(found))]), aim)[0]
        found += weights / weights.sum()
    return found / _RESAMPLES


@dataclass(frozen=True, eq=False)
class TableAverage:
    """Its band is scaled to hold 95% of the rows, each predicted from the others, at each level of the forecast."""

    models: Sequence[Model]
    weights: Sequence[float]

    def predictive(self, x: Floats, errors: Floats | None, noise: bool) -> Predictive:
        """As a forecaster's, but without the limits that are only guessed."""
        beliefs = [model.despite_blanks(x, partial(latent_beyond, model)) for model in self.models]
        widening = np.interp(beliefs[0][1].mean, *self._widening) if noise else 1.0
        return self._mixture(beliefs, errors, noise, widening)

    def _mixture(
        self, beliefs: list[Belief], errors: Floats | None, noise: bool, widening: Floats | float
    ) -> Predictive:
        """A model whose transform the rows rule out has the wrong noise, so it lends only its mean."""
        pairs, parts = list(zip(self.models, beliefs, strict=True)), []
        best, usual = max(pairs, key=lambda pair: pair[0].score)
        for model, belief in pairs:
            if model.transform != best.transform and (best.score - model.score) * len(best.rows) > _RULED_OUT:
                model, belief = best, _moved(best, usual, model.predictor.at(*belief, errors).mean, errors)
            parts.append(model.predictor.at(*belief, errors, noise, widening))
        return Predictive.mixture(parts, self.weights)

    @cached_property
    def _widening(self) -> tuple[Floats, Floats]:
        """Some levels of the heaviest model, and the factor at each."""
        first, beliefs = self.models[0], [_left_out(one, *one.posterior.spot_checks) for one in self.models]
        rows = first.dataset.take(first.rows[first.posterior.spot_checks[0]])
        if len(rows) < _FEWEST_TO_STACK:
            return np.zeros(1), np.ones(1)
        level = beliefs[0][1].mean
        ranges = np.array_split(np.argsort(level), np.clip(len(rows) // _ROWS_IN_A_RANGE, 3, _MOST_RANGES))
        factors = _factors(self._mixture(beliefs, rows.errors, True, 1.0), rows.y, ranges)
        return np.array([np.median(level[one]) for one in ranges]), factors * _optimism(first)


def _moved(model: Model, belief: Belief, mean: Floats, errors: Floats | None) -> Belief:
    """So that the `model` expects about this `mean`, wherever its transform admits that."""
    (x, latent), transform = belief, model.observations.transform
    for _ in range(2):
        own = model.predictor.at(x, latent, errors).mean
        is_admitted = transform.admits(mean) & transform.admits(own)
        wanted, found = (transform.forward(np.where(is_admitted, one, np.median(own))) for one in (mean, own))
        latent = latent._replace(mean=latent.mean + np.nan_to_num(wanted - found) / model.scaling.y_scale)
    return x, latent


def _factors(predictive: Predictive, y: Floats, ranges: list[Indices]) -> Floats:
    """For each of the `ranges` of rows. They are drawn towards that of all rows, and that towards 1."""
    # Where a value has a probability of its own, a draw from that step is as even as any other's place.
    before = y - 1 if predictive.is_whole else np.nextafter(y, -np.inf)
    chances = np.random.default_rng(0).uniform(*np.sort([predictive.cdf(before), predictive.cdf(y)], axis=0))
    scores = np.abs(ndtri(np.clip(chances, 1e-9, 1 - 1e-9)))

    def factor(some: Floats, prior: float) -> float:
        found = np.clip(np.quantile(some, _LEVEL, method="weibull") / ndtri((1 + _LEVEL) / 2), 0.3, 3.0)
        return prior * (found / prior) ** (len(some) / (len(some) + _TRUST_IN_THE_BAND))

    overall = factor(scores, 1.0)
    return np.array([factor(scores[one], overall) for one in ranges])


def _left_out(model: Model, checked: Indices, mean: Floats, variance: Floats) -> Belief:
    """The coordinates of the `checked` rows and the function there, from what the others expect of their targets."""
    data, lacks = model.dataset.take(model.rows[checked]), model.scaling.blank_variances
    doubt = np.maximum(variance - model.posterior.variances[checked] - model.predictor.white_at(data.x), 0.0)
    return data.x, Latent(mean, doubt + (data.blanks @ lacks if data.blanks is not None and lacks else 0.0))


def _optimism(model: Model) -> float:
    """Akaike's: a row that is left out has still helped to fit the kernel's values and the positions of levels."""
    drifts = {leaf.dim for leaf in leaves(model.fit.tree) if leaf.definition.is_drift}
    positions = sum(len(one.positions) for one in model.scaling.placings if one.dim in drifts)
    return float(np.sqrt(1 + 2 * (len(model.fit.information) + positions) / len(model.rows)))
