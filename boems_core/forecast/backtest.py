"""A rolling backtest: search again at each of several origins, and forecast what came next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.forecast.holdout import Outcomes, outcomes_on
from boems_core.limits import MIN_ROWS
from boems_core.search.result import SearchResult, run_search
from boems_core.search.settings import SearchSettings


class Origin(NamedTuple):
    past: Dataset
    future: Dataset
    settings: SearchSettings


class Tested(NamedTuple):
    time: float
    """Of the last row that the search saw."""
    kernel: str
    steps: np.ndarray
    """How far ahead each predicted row is, from 1."""
    outcomes: dict[str, Outcomes]


def origins_of(result: SearchResult, horizon: int, count: int) -> list[Origin]:
    """Oldest first. They are a horizon apart if half the series has room for that, and else closer."""
    dataset = result.setup.split.kept
    if dataset.time_input is None:
        raise InputError("A backtest needs a series. For a table, hold out a random part.")
    step_of_row = np.unique(dataset.x[:, dataset.time_input], return_inverse=True)[1]
    last = int(step_of_row[-1]) + 1 - horizon
    if last - count + 1 < MIN_ROWS:
        raise InputError(f"The series is too short for {count} origins and {horizon} steps. Choose fewer.")
    room = last - max(MIN_ROWS, (last + horizon) // 2)
    stride = int(np.clip(room // max(count - 1, 1), 1, horizon))
    settings = replace(result.settings, holdout=0.0, left_out=())
    return [
        Origin(
            dataset.take(step_of_row < cut),
            dataset.take((cut <= step_of_row) & (step_of_row < cut + horizon)),
            settings,
        )
        for cut in range(last - stride * (count - 1), last + 1, stride)
    ]


def try_origin(origin: Origin) -> Tested:
    result, time = run_search(origin.past, origin.settings), origin.past.time_input or 0
    steps = 1 + np.unique(origin.future.x[:, time], return_inverse=True)[1]
    kernel = result.best_evaluation.kernel
    return Tested(float(origin.past.x[-1, time]), kernel, steps, outcomes_on(result, origin.future))


def pooled(tested: Sequence[Tested]) -> dict[str, Outcomes]:
    """Over all origins, for the methods that every origin has."""
    names = [name for name in tested[0].outcomes if all(name in one.outcomes for one in tested)]
    return {name: Outcomes.joined([one.outcomes[name] for one in tested]) for name in names}


def rmse_by_step(tested: Sequence[Tested]) -> dict[str, Floats]:
    steps = np.concatenate([one.steps for one in tested]) - 1
    return {
        name: np.sqrt(np.bincount(steps, outcomes.errors**2) / np.bincount(steps))
        for name, outcomes in pooled(tested).items()
    }
