"""Which of a search's models a forecast averages over, and with what weights. docs/forecasting.md gives the reasons."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from boems_core.base.arrays import Floats
from boems_core.forecast.table_average import averageable, table_weights
from boems_core.forecast.track_record import TrackRecord
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.gp.solvers.subsets import EXACT_ROWS
from boems_core.search.informed_starts import RIVAL, START
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult

_TEMPERATURE = 4.0
_MOST_LEADERS = 5
_MOST_LEADERS_ON_LONG_DATA = 2
_SMALLEST_WEIGHT = 0.01
_LAG_THAT_HALVES_A_SEAT = 5.0  # in log evidence


class Member(NamedTuple):
    evaluation: Evaluation
    weight: float


def members_of(result: SearchResult) -> list[Member]:
    """By their evidence, the heaviest first.

    The leaders share one seat, because they extrapolate alike. Each model that opened the search to extrapolate in a
    way of its own has another, which shrinks slowly as it falls behind: evidence tells little about far steps.
    """
    if not result.dataset.is_series:
        return [Member(*pair) for pair in table_weights(result)]
    best = result.best_evaluation
    rows = result.setup.problem(best.transform).size
    alike = averageable(result)
    leaders = alike[: _MOST_LEADERS_ON_LONG_DATA if len(result.setup.training) > EXACT_ROWS else _MOST_LEADERS]
    seats = [[e for e in seat if e in alike] for seat in opening_seats(result.evaluations)]
    weights: Counter[int] = Counter()
    for seat in filter(None, [leaders, *seats]):
        lags = rows * np.array([best.merit - e.merit for e in seat])
        shares = softmax(-lags / _TEMPERATURE) / (1 + lags.min() / _LAG_THAT_HALVES_A_SEAT)
        weights.update({e.index: share for e, share in zip(seat, shares.tolist(), strict=True)})
    return _heaviest([result.evaluations[index] for index in weights], np.array([*weights.values()]))


def by_track_record(members: Sequence[Member], records: Sequence[TrackRecord]) -> list[Member]:
    """Each weight times how likely the model found a row of its series, on average over the steps ahead."""
    # A record is on its model's own scale. The score of the next step is on the user's, and so joins them.
    far = [(member.evaluation.score or 0.0) - record.decay for member, record in zip(members, records, strict=True)]
    return _heaviest([member.evaluation for member in members], softmax(far) * [member.weight for member in members])


def _heaviest(evaluations: Sequence[Evaluation], weights: Floats) -> list[Member]:
    kept = [place for place in np.argsort(-weights, kind="stable") if weights[place] >= _SMALLEST_WEIGHT * sum(weights)]
    return [Member(evaluations[place], float(weights[place] / weights[kept].sum())) for place in kept]


def opening_seats(evaluations: Sequence[Evaluation]) -> list[list[Evaluation]]:
    """The first model under each transform, if it was an informed one; then each of its rivals."""
    first, fitted = evaluations[0].as_parent.key, [e for e in evaluations if e.fit]
    starts = [
        e for e in fitted if e.index < len(TRANSFORMS) and e.origin.operator == START and e.as_parent.key == first
    ]
    return [starts, *([e] for e in fitted if e.origin.operator == RIVAL)]
