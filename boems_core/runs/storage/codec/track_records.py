"""How a search's forecasts have done: its backtest and its updates."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.forecast.backtest import Backtest, BacktestSettings, Tested
from boems_core.forecast.holdout import OURS, Outcomes
from boems_core.runs.storage.codec.values import Stored, finite
from boems_core.runs.storage.searches import SearchLog
from boems_core.runs.updating.record import Revision, Update


def write_track_record(log: SearchLog) -> Stored:
    return {
        "updates": list(map(_write_update, log.updates)),
        "backtest": log.backtest and _write_backtest(log.backtest),
    }


def read_track_record(stored: Stored, log: SearchLog) -> SearchLog:
    backtest = None if stored["backtest"] is None else _read_backtest(stored["backtest"])
    if backtest and not log.dataset.is_series:
        raise ValueError("a table has no backtest")
    log = replace(log, updates=tuple(map(_read_update, stored["updates"])), backtest=backtest)
    _ = log.fresh_settings  # which checks the first budget
    return log


def _write_update(update: Update) -> Stored:
    return {
        "added": update.added,
        "revised": update.revised,
        "revisions": update.revisions,
        "span": update.span,
        "outcomes": _write_outcomes(update.outcomes),
        "total": update.total,
        "before": {"kernel": update.kernel_before, "budget": update.budget_before, "seconds": update.seconds_before},
    }


def _read_update(stored: Stored) -> Update:
    before = stored["before"]
    return Update(
        added=int(stored["added"]),
        revised=int(stored["revised"]),
        revisions=tuple(Revision(str(place), finite(old), finite(new)) for place, old, new in stored["revisions"]),
        span=str(stored["span"]) if stored["outcomes"] else "",
        outcomes=_read_outcomes(stored["outcomes"]) if stored["outcomes"] else {},
        total=finite(stored["total"]),
        kernel_before=str(before["kernel"]),
        budget_before=before["budget"],
        seconds_before=before["seconds"],
    )


def write_backtest_settings(settings: BacktestSettings) -> Stored:
    return {"horizon": settings.horizon, "origins": settings.origins}


def read_backtest_settings(stored: Stored) -> BacktestSettings:
    return BacktestSettings(stored["horizon"], stored["origins"])


def _write_backtest(backtest: Backtest) -> Stored:
    tested = [
        {"time": one.time, "kernel": one.kernel, "steps": one.steps.tolist(), "outcomes": _write_outcomes(one.outcomes)}
        for one in backtest.tested
    ]
    return write_backtest_settings(backtest.settings) | {"budget": backtest.budget, "tested": tested}


def _read_backtest(stored: Stored) -> Backtest:
    settings, tested = read_backtest_settings(stored), []
    for one in stored["tested"]:
        steps, outcomes = np.array(one["steps"], dtype=int), _read_outcomes(one["outcomes"])
        if steps.shape != outcomes[OURS].errors.shape or not 1 <= steps.min() <= steps.max() <= settings.horizon:
            raise ValueError("the steps of its backtest do not fit the errors")
        tested.append(Tested(finite(one["time"]), str(one["kernel"]), steps, outcomes))
    if not 1 <= len(tested) <= settings.origins:
        raise ValueError("its backtest has no origins, or too many")
    return Backtest(settings, int(stored["budget"]), tuple(tested))


def _write_outcomes(outcomes: Mapping[str, Outcomes]) -> Stored:
    return {
        name: {
            "errors": _with_nulls(one.errors),
            "log_densities": _with_nulls(one.log_densities),
            "covered": one.covered.astype(int).tolist(),
        }
        for name, one in outcomes.items()
    }


def _read_outcomes(stored: Stored) -> dict[str, Outcomes]:
    outcomes = {
        str(name): Outcomes(
            _without_nulls(one["errors"], math.inf),
            _without_nulls(one["log_densities"], -math.inf),
            np.array(one["covered"], dtype=bool),
        )
        for name, one in stored.items()
    }
    shapes = {values.shape for one in outcomes.values() for values in one}
    if len(outcomes) < 2 or shapes != {(len(outcomes[OURS].errors),)} or shapes == {(0,)}:
        raise ValueError("the errors of a test differ in number")
    return outcomes


def _with_nulls(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _without_nulls(stored: list[float | None], meaning: float) -> Floats:
    return np.array([meaning if value is None else finite(value) for value in stored])
