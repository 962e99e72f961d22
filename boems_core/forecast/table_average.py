"""The forecast of a table: which of a search's models it averages, with what weights, and how wide its band is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri, softmax

from boems_core.base.arrays import Floats
from boems_core.forecast.far_inputs import latent_beyond
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.model import Model
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import Angle
from boems_core.gp.solvers.subsets import EXACT_ROWS
from boems_core.search.informed_starts import START
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult

_TEMPERATURE = 4.0
_MOST_MEMBERS = 8
_MOST_MEMBERS_ON_LONG_DATA = 3
_SMALLEST_WEIGHT = 0.01
# On few rows the search overfits, so its first model keeps this much, less as it falls behind.
_SHARE_OF_START = 0.6
_LAG_THAT_HALVES_IT = 25.0


def table_weights(result: SearchResult) -> list[tuple[Evaluation, float]]:
    """The heaviest first."""
    rows = result.setup.problem(result.best_evaluation.transform).size

    def shared_out(total: float, among: Sequence[Evaluation]) -> dict[int, float]:
        shares = total * softmax(np.array([one.merit * rows for one in among]) / _TEMPERATURE)
        return {one.index: float(share) for one, share in zip(among, shares, strict=True)}

    count = _MOST_MEMBERS_ON_LONG_DATA if len(result.setup.training) > EXACT_ROWS else _MOST_MEMBERS
    # An angle can't be averaged with a plain number.
    alike = [e for e in result.ranked if (e.transform == Angle.name) == (result.ranked[0].transform == Angle.name)]
    weights: Counter[int] = Counter()
    share, first = 0.0, result.evaluations[0].as_parent.key
    if starts := [e for e in alike if e.origin.operator == START and e.as_parent.key == first]:
        share = _SHARE_OF_START / (1 + (rows * (alike[0].merit - starts[0].merit) / _LAG_THAT_HALVES_IT) ** 2)
        weights.update(shared_out(share, starts))
    weights.update(shared_out(1 - share, alike[:count]))
    kept = [(index, weight) for index, weight in weights.most_common() if weight >= _SMALLEST_WEIGHT]
    total = sum(weight for _, weight in kept)
    return [(result.evaluations[index], weight / total) for index, weight in kept]


@dataclass(frozen=True, eq=False)
class TableAverage:
    models: Sequence[Model]
    weights: Sequence[float]

    def predictive(self, x: Floats, errors: Floats | None, noise: bool) -> Predictive:
        """As a forecaster's, but without the limits that are only guessed."""
        factors = self._factors if noise else [1.0] * len(self.models)
        parts = [
            model.predictor.at(*model.despite_blanks(x, partial(latent_beyond, model)), errors, noise, factor)
            for model, factor in zip(self.models, factors, strict=True)
        ]
        return Predictive.mixture(parts, self.weights)

    @cached_property
    def _factors(self) -> list[float]:
        return [_factor(model) for model in self.models]


def _factor(model: Model) -> float:
    """What makes the 95% band hold 95% of a large table's rows, each predicted from the others. Else 1."""
    if len(model.rows) <= EXACT_ROWS or model.noise.likelihood != GAUSSIAN or model.observations.target.is_whole:
        return 1.0
    chances = model.leave_one_out().cdf(model.dataset.y[model.rows])
    return float(np.clip(ndtri(0.5 + np.quantile(np.abs(chances - 0.5), 0.95)) / ndtri(0.975), 0.5, 2.0))
