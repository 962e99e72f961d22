"""Which of a search's models a forecast averages over, and with what weights.

The numbers were chosen on 150 monthly series; docs/forecasting.md gives the reasons.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from boems_core.forecast.table_average import table_weights
from boems_core.gp.observations.transforms import TRANSFORMS, Angle
from boems_core.gp.solvers.subsets import EXACT_ROWS
from boems_core.kernels.tree import has_changepoint
from boems_core.search.informed_starts import START
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult

_TEMPERATURE = 4.0
_MOST_MEMBERS = 8
_MOST_MEMBERS_ON_LONG_DATA = 3
_SMALLEST_WEIGHT = 0.01
# In log evidence. A changepoint describes the past well, but stakes the future on the few rows after it.
_CHANGEPOINT_PENALTY = 10.0
# On few rows the search overfits, so its first model keeps this much, less as it falls behind.
_SHARE_OF_START = 0.6
_LAG_THAT_HALVES_IT = 25.0


class Member(NamedTuple):
    evaluation: Evaluation
    weight: float


def members_of(result: SearchResult) -> list[Member]:
    """The heaviest first."""
    if not result.dataset.is_series:
        return [Member(*pair) for pair in table_weights(result)]
    problem = result.setup.problem(result.best_evaluation.transform)

    def evidence(evaluation: Evaluation) -> float:
        penalty = _CHANGEPOINT_PENALTY * has_changepoint(evaluation.tree)
        return evaluation.merit * problem.size - penalty

    def shared_out(total: float, among: Sequence[Evaluation]) -> dict[int, float]:
        shares = total * softmax(np.array([evidence(evaluation) for evaluation in among]) / _TEMPERATURE)
        return {evaluation.index: float(share) for evaluation, share in zip(among, shares, strict=True)}

    count = _MOST_MEMBERS_ON_LONG_DATA if len(result.setup.training) > EXACT_ROWS else _MOST_MEMBERS
    # An angle can't be averaged with a plain number.
    alike = [e for e in result.ranked if (e.transform == Angle.name) == (result.ranked[0].transform == Angle.name)]
    leaders = sorted(alike, key=evidence, reverse=True)[:count]
    weights: Counter[int] = Counter()
    share = 0.0
    if starts := [start for start in informed_start(result.evaluations) if start in alike]:
        behind = evidence(leaders[0]) - max(map(evidence, starts))
        share = _SHARE_OF_START / (1 + (behind / _LAG_THAT_HALVES_IT) ** 2)
        weights.update(shared_out(share, starts))
    weights.update(shared_out(1 - share, leaders))
    kept = [(index, weight) for index, weight in weights.most_common() if weight >= _SMALLEST_WEIGHT]
    total = sum(weight for _, weight in kept)
    return [Member(result.evaluations[index], weight / total) for index, weight in kept]


def informed_start(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """The first model under each transform, if it was an informed one."""
    first = evaluations[0].as_parent.key
    return [
        e for e in evaluations[: len(TRANSFORMS)] if e.fit and e.origin.operator == START and e.as_parent.key == first
    ]
