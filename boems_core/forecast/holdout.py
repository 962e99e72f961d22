"""How the averaged forecast does on rows that the search never saw, beside the baselines."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.base.limits import MIN_ROWS
from boems_core.base.numerals import numerals_apart
from boems_core.data.dataset import Dataset
from boems_core.forecast.baselines import baselines
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.observations.predictive import Predictive
from boems_core.search.result import SearchResult

OURS = "BOEMS"
_REHEARSED_ONE_IN = 5
_REHEARSED_STEPS = 28


class Outcomes(NamedTuple):
    """For each predicted row, in the user's units."""

    errors: Floats
    log_densities: Floats
    covered: Mask
    """Whether the 95% band holds it."""

    @classmethod
    def of(cls, predictive: Predictive, y: Floats) -> "Outcomes":
        (lower, upper), y = predictive.interval(), predictive.nearest(y)
        return cls(predictive.mean - y, predictive.log_density(y), (lower <= y) & (y <= upper))

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(*(values[rows] for values in self))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))

    def summary(self) -> dict[str, float]:
        nlpd = -float(self.log_densities.mean())
        return {"rmse": self.rmse, "nlpd": nlpd, "coverage": float(self.covered.mean())}


def outcomes_on(result: SearchResult, unseen: Dataset, held_out: bool = False) -> dict[str, Outcomes]:
    """Ours first, then the baselines'. With `held_out`, all of them know the held-out rows."""
    forecaster = Forecaster(result, held_out)
    return _beside_baselines(forecaster.predictive(unseen.x, unseen.errors), forecaster.setup.seen, unseen, result)


def rehearsal_outcomes(result: SearchResult) -> dict[str, Outcomes]:
    """The best model on a part of its own rows, given the rest. That flatters it, but needs no further search."""
    model, data, seen = result.best, result.setup.training, result.setup.seen
    if data.time_input is None:
        is_tested = np.arange(len(data)) % _REHEARSED_ONE_IN == 1
        known = data.take(~is_tested)
    else:
        count = min(max(min(data.season_steps, default=0), _REHEARSED_STEPS), len(data) // _REHEARSED_ONE_IN)
        cut = data.x[-max(count, 1), data.time_input]
        is_tested, known = data.x[:, data.time_input] >= cut, seen.take(seen.x[:, data.time_input] < cut)
    if np.sum(~is_tested) < MIN_ROWS // 2:
        return {}
    tested = data.take(is_tested)
    ours = model.conditioned_on(data.take(~is_tested)).predictive(tested.x, tested.errors)
    return _beside_baselines(ours, known, tested, result)


def _beside_baselines(ours: Predictive, known: Dataset, unseen: Dataset, result: SearchResult) -> dict[str, Outcomes]:
    predictives = {OURS: ours} | baselines(known, unseen.x, result.setup.briefing.periods)
    return {name: Outcomes.of(predictive, unseen.y) for name, predictive in predictives.items()}


def holdout_outcomes(result: SearchResult) -> dict[str, Outcomes]:
    """Empty if nothing was held out."""
    held_out = result.setup.split.held_out
    return outcomes_on(result, held_out) if len(held_out) else {}


def scores(outcomes: Mapping[str, Outcomes]) -> dict[str, Any]:
    """For JSON, which has no infinity: that is the log density of a negative value under a log transform."""
    found: dict[str, Any] = {
        name: {key: value if math.isfinite(value) else None for key, value in one.summary().items()}
        for name, one in outcomes.items()
    }
    return dict(found.pop(OURS), baselines=found)


def best_baseline(outcomes: Mapping[str, Outcomes]) -> str:
    return min((name for name in outcomes if name != OURS), key=lambda name: outcomes[name].rmse)


def loses(outcomes: Mapping[str, Outcomes]) -> bool:
    return outcomes[OURS].rmse > min(outcome.rmse for outcome in outcomes.values())


def verdict(outcomes: Mapping[str, Outcomes]) -> str:
    ours, rival = outcomes[OURS], best_baseline(outcomes)
    errors = "its RMSE is {} against {}".format(*numerals_apart(ours.rmse, outcomes[rival].rmse, 4))
    if loses(outcomes):
        text = f"The model loses to the baseline “{rival}”: {errors}."
    else:
        text = f"The model beats every baseline: {errors} for the best, “{rival}”."
    return f"{text} Its 95% band holds {ours.covered.mean():.0%} of the {len(ours.errors):,} unseen rows."
