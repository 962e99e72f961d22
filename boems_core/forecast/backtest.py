"""A rolling backtest: search again at each of several origins, and forecast what came next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.base.declared import check_declared, setting
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_HORIZON, MIN_ROWS
from boems_core.base.numerals import numeral
from boems_core.base.wording import counted
from boems_core.data.dataset import Dataset
from boems_core.data.export import iso_times
from boems_core.data.ranges import rows_within
from boems_core.forecast.holdout import OURS, Outcomes, outcomes_on, scores
from boems_core.reading.values.cells import listing
from boems_core.search.result import run_search
from boems_core.search.setting_up import Lender, Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import CUSTOM

DEFAULT_ORIGINS = 4


@dataclass(frozen=True)
class BacktestSettings:
    horizon: int = setting(1, int, "How far each origin forecasts.", label="Steps from each", limits=(1, MAX_HORIZON))
    origins: int = setting(
        DEFAULT_ORIGINS, int, "Each gets a search that sees only its past.", label="Origins", limits=(1, 50)
    )

    def __post_init__(self) -> None:
        check_declared(self)


def usual_backtest(dataset: Dataset) -> BacktestSettings:
    """A season ahead, or less if the origins would then take over half of the series."""
    return BacktestSettings(min(max(dataset.season_steps, default=12), max(len(dataset) // 8, 1), MAX_HORIZON))


class ForecastOrigin(NamedTuple):
    past: Dataset
    future: Dataset
    steps: np.ndarray
    """How far ahead each row of the future is, from 1."""
    settings: SearchSettings


class Tested(NamedTuple):
    time: float
    """Of the last row that the search saw."""
    kernel: str
    steps: Indices
    outcomes: dict[str, Outcomes]
    came: Floats | None = None
    """(m, 2): the time and the target of each row that was forecast. Earlier releases did not keep them."""


@dataclass(frozen=True, eq=False)
class Backtest:
    settings: BacktestSettings
    budget: int
    """The most evaluations of each origin's search."""
    tested: tuple[Tested, ...] = ()

    @property
    def is_complete(self) -> bool:
        return len(self.tested) == self.settings.origins

    @property
    def method(self) -> str:
        count, wanted = len(self.tested), self.settings.origins
        return (
            f"{count} {f'of {wanted} ' * (count < wanted)}origin{'s' * (wanted > 1)}, "
            f"{counted(self.settings.horizon, 'step')} ahead of each. Each had a search of its own, of up to "
            f"{counted(self.budget, 'model')}, that saw only its past."
        )


def origins_of(dataset: Dataset, settings: SearchSettings, wanted: BacktestSettings) -> list[ForecastOrigin]:
    """Oldest first. They are a horizon apart if half the series has room for that, and else closer."""
    if dataset.time_input is None:
        raise InputError("A backtest needs a series. For a table, hold out a random part.")
    if settings.strategy == CUSTOM:
        raise InputError("This run used a strategy of your own, which a backtest can't repeat. Choose a named one.")
    dataset, horizon, count = Setup(dataset, settings).split.kept, wanted.horizon, wanted.origins
    step_of_row = np.unique(dataset.x[:, dataset.time_input], return_inverse=True)[1]
    counts = ~rows_within(dataset, settings.exclude) & ~dataset.partial_rows
    last = int(step_of_row[counts][-1]) + 1 - horizon
    if last - count + 1 < MIN_ROWS:
        raise InputError(f"The series is too short for {count} origins and {horizon} steps. Choose fewer.")
    room = last - max(MIN_ROWS, (last + horizon) // 2)
    stride = int(np.clip(room // max(count - 1, 1), 1, horizon))
    # An origin that only rows to leave out would follow gives way to an earlier one.
    usable = np.unique(step_of_row[counts])
    cuts = [cut for cut in range(last, MIN_ROWS - 1, -stride) if np.ptp(np.searchsorted(usable, [cut, cut + horizon]))]
    if len(cuts) < count:
        raise InputError(f"Too many rows are left out for {count} origins. Choose fewer.")
    settings = replace(settings, holdout=0.0, left_out=())
    futures = {cut: counts & (cut <= step_of_row) & (step_of_row < cut + horizon) for cut in cuts[:count][::-1]}
    return [
        ForecastOrigin(dataset.take(step_of_row < cut), dataset.take(future), step_of_row[future] - cut + 1, settings)
        for cut, future in futures.items()
    ]


def try_origin(origin: ForecastOrigin, lender: Lender | None = None) -> Tested:
    past, time = origin.past, origin.past.time_input or 0
    try:
        result = run_search(past, origin.settings, lender=lender)
        outcomes = outcomes_on(result, origin.future)
    except InputError as error:
        place = past.inputs[time].format_value(past.x[-1, time])
        raise InputError(
            f"The backtest's origin at {place} failed, so choose fewer origins or steps. {error}"
        ) from error
    came = np.column_stack([origin.future.x[:, time], origin.future.y])
    return Tested(float(past.x[-1, time]), result.best_evaluation.label, origin.steps, outcomes, came)


def backtesting(
    dataset: Dataset,
    settings: SearchSettings,
    wanted: BacktestSettings,
    known: Backtest | None = None,
    map_origins: Callable[[Callable[[ForecastOrigin], Tested], list[ForecastOrigin]], Iterable[Tested]] = map,
    lender: Lender | None = None,
) -> Iterator[Backtest]:
    """The backtest after each further origin. It goes on from a `known` one that had the same settings."""
    backtest = Backtest(wanted, settings.evaluations)
    if known and (known.settings, known.budget) == (backtest.settings, backtest.budget):
        backtest = known
    left = origins_of(dataset, settings, wanted)[len(backtest.tested) :]
    for tested in map_origins(partial(try_origin, lender=lender), left):
        yield (backtest := replace(backtest, tested=(*backtest.tested, tested)))


def pooled(tested: Sequence[Tested]) -> dict[str, Outcomes]:
    """Over all origins, for the methods that every origin has."""
    names = [name for name in tested[0].outcomes if all(name in one.outcomes for one in tested)]
    return {name: Outcomes.joined([one.outcomes[name] for one in tested]) for name in names}


def by_step(tested: Sequence[Tested]) -> dict[int, dict[str, Outcomes]]:
    """The pooled outcomes for each number of steps ahead."""
    steps, outcomes = np.concatenate([one.steps for one in tested]), pooled(tested)
    order = np.argsort(steps, kind="stable")
    distinct, firsts = np.unique(steps[order], return_index=True)
    return {
        int(step): {name: one.at(rows) for name, one in outcomes.items()}
        for step, rows in zip(distinct, np.split(order, firsts[1:]), strict=True)
    }


def plain_errors(tested: Sequence[Tested]) -> dict[str, float]:
    """The mean size of a row's error, its mean, and the mean size of the error of an origin's total.

    Each is also in percent of the mean size of the actual values, if those are known.
    """
    errors = [one.outcomes[OURS].errors for one in tested]
    every, totals = np.concatenate(errors), [abs(one.sum()) for one in errors]
    found = {"mae": np.abs(every).mean(), "bias": every.mean(), "total_error": np.mean(totals)}
    came = [one.came[:, 1] for one in tested if one.came is not None]
    if len(came) == len(tested) and (size := np.abs(np.concatenate(came)).mean()):
        sizes = {"mae": size, "bias": size, "total_error": size * len(every) / len(tested)}
        found |= {f"{name}_percent": 100 * found[name] / size for name, size in sizes.items()}
    return {name: float(value) for name, value in found.items()}


def in_plain_words(tested: Sequence[Tested], dataset: Dataset) -> str:
    """The `plain_errors` as sentences, which also say if the forecasts knew their inputs."""
    found = plain_errors(tested)

    def told(name: str) -> str:
        percent = found.get(f"{name}_percent")
        return numeral(abs(found[name]), 3) + ("" if percent is None else f" ({abs(percent):.1f}%)")

    known = listing([one.name for dim, one in enumerate(dataset.inputs) if dim != dataset.time_input], 6)
    return (
        f"On average a row's forecast of {dataset.target} was off by {told('mae')}, and the total of an origin's rows "
        f"by {told('total_error')}. The forecasts ran {'high' if found['bias'] > 0 else 'low'} by {told('bias')} a row."
    ) + f" They were given the true future of {known}, so expect larger errors if that is uncertain." * bool(known)


def backtest_summary(backtest: Backtest, dataset: Dataset) -> dict[str, Any]:
    """The object that `--json` prints."""
    time = dataset.inputs[dataset.time_input or 0]

    def spelled(coordinate: float) -> float | str:
        return coordinate if time.kind == "number" else str(iso_times(time.decode([coordinate]))[0])

    return {
        "horizon": backtest.settings.horizon,
        "budget": backtest.budget,
        **scores(pooled(backtest.tested)),
        **plain_errors(backtest.tested),
        "true_inputs": len(dataset.inputs) > 1,
        "by_horizon": [{"step": step, **scores(outcomes)} for step, outcomes in by_step(backtest.tested).items()],
        "origins": [
            {"time": spelled(one.time), "kernel": one.kernel, **scores(one.outcomes)} for one in backtest.tested
        ],
        "rows": [
            {"origin": spelled(one.time), "time": spelled(at), "actual": actual, "forecast": actual + error}
            for one in backtest.tested
            if one.came is not None
            for (at, actual), error in zip(one.came.tolist(), one.outcomes[OURS].errors.tolist(), strict=True)
        ],
    }
