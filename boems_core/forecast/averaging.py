"""Which of a search's models a forecast averages over, and with what weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from boems_core.search.records import Evaluation

_TEMPERATURE = 4.0
_MOST_MEMBERS = 8


class Member(NamedTuple):
    evaluation: Evaluation
    weight: float


def members_of(ranked: Sequence[Evaluation], rows: int) -> list[Member]:
    """The heaviest first. `rows` is how many the scores were taken on."""
    chosen = ranked[:_MOST_MEMBERS]
    weights = softmax(np.array([evaluation.merit for evaluation in chosen]) * rows / _TEMPERATURE)
    return [Member(evaluation, float(weight)) for evaluation, weight in zip(chosen, weights, strict=True)]
