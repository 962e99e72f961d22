"""How the averaged forecast does on rows that the search never saw, beside the baselines."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.forecast.baselines import baselines
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.observations.predictive import Predictive
from boems_core.numerals import numerals_apart
from boems_core.search.result import SearchResult

OURS = "BOEMS"


class Outcomes(NamedTuple):
    """For each predicted row, in the user's units."""

    errors: Floats
    log_densities: Floats
    covered: np.ndarray
    """Whether the 95% band holds it."""

    @classmethod
    def of(cls, predictive: Predictive, y: Floats) -> "Outcomes":
        lower, upper = predictive.interval()
        return cls(predictive.mean - y, predictive.log_density(y), (lower <= y) & (y <= upper))

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))

    def summary(self) -> dict[str, float]:
        nlpd = -float(self.log_densities.mean())
        return {"rmse": self.rmse, "nlpd": nlpd, "coverage": float(self.covered.mean())}


def outcomes_on(result: SearchResult, unseen: Dataset) -> dict[str, Outcomes]:
    """Ours first, then the baselines'."""
    ours = Forecaster(result, held_out=False).predictive(unseen.x, unseen.errors)
    predictives = {OURS: ours} | baselines(result.setup.seen, unseen.x, result.setup.periods)
    return {name: Outcomes.of(predictive, unseen.y) for name, predictive in predictives.items()}


def holdout_outcomes(result: SearchResult) -> dict[str, Outcomes]:
    """Empty if nothing was held out."""
    held_out = result.setup.split.held_out
    return outcomes_on(result, held_out) if len(held_out) else {}


def loses(outcomes: Mapping[str, Outcomes]) -> bool:
    return outcomes[OURS].rmse > min(outcome.rmse for outcome in outcomes.values())


def verdict(outcomes: Mapping[str, Outcomes]) -> str:
    ours = outcomes[OURS]
    rival = min((name for name in outcomes if name != OURS), key=lambda name: outcomes[name].rmse)
    errors = "its RMSE is {} against {}".format(*numerals_apart(ours.rmse, outcomes[rival].rmse, 4))
    if loses(outcomes):
        text = f"The model loses to the baseline “{rival}”: {errors}."
    else:
        text = f"The model beats every baseline: {errors} for the best, “{rival}”."
    return f"{text} Its 95% band holds {ours.covered.mean():.0%} of the {len(ours.errors):,} unseen rows."
