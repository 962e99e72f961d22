"""Forecasts that average over a search's models."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from boems_core.arrays import Floats
from boems_core.errors import InputError
from boems_core.forecast.averaging import Member, members_of
from boems_core.forecast.calibration import spread_factor
from boems_core.gp.observations.predictive import Predictive
from boems_core.search.result import SearchResult


class Forecaster:
    """Conditioned on all rows; with `held_out=False`, only on those that the search saw."""

    def __init__(self, result: SearchResult, held_out: bool = True) -> None:
        self._result = result
        split = result.setup.split
        self.dataset = split.kept if held_out else split.training

    @cached_property
    def members(self) -> list[Member]:
        members = members_of(self._result)
        if self.dataset.y.min() <= 0:  # held-out rows may be, although the search's were not
            members = [member for member in members if member.evaluation.transform != "log"]
        if not members:
            raise InputError(
                f"The models are of the logarithm of '{self.dataset.target}', but a held-out row is not "
                "positive. Search again with the transform 'none'."
            )
        return members

    @property
    def note(self) -> str:
        parts = [f"{weight:.0%} {evaluation.label}" for evaluation, weight in self.members]
        more = f", and {len(parts) - 3} more" if len(parts) > 3 else ""
        return f"The forecast is a weighted average: {', '.join(parts[:3])}{more}."

    def predictive(self, x: Floats) -> Predictive:
        """New observations at these (m, d) coordinates."""
        parts = [self._predictive_of(member, x) for member in self.members]
        mixture = Predictive.mixture(parts, [member.weight for member in self.members])
        if self._result.best_evaluation.transform == "log" and self.dataset.y.min() > 0:
            return mixture.kept_positive()
        return mixture

    def _predictive_of(self, member: Member, x: Floats) -> Predictive:
        model = self._result.model(member.evaluation.index).conditioned_on(self.dataset)
        predictive, time = model.predictive(x), self.dataset.time_input
        if time is None:
            return predictive
        is_ahead = x[:, time] > self.dataset.x[-1, time]
        factors = np.where(is_ahead, spread_factor(model.posterior), 1.0)
        return replace(predictive, spreads=predictive.spreads * factors)
