"""Forecasts that average over a search's models."""

from functools import cached_property

import numpy as np

from boems_core.arrays import Floats
from boems_core.errors import InputError
from boems_core.forecast.averaging import Member, members_of
from boems_core.forecast.calibration import spread_factor
from boems_core.gp.observations.predictive import Predictive
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult


class Forecaster:
    """Conditioned on all rows; with `held_out=False`, only on those that the search saw."""

    def __init__(self, result: SearchResult, held_out: bool = True) -> None:
        self._result = result
        split = result.setup.split
        self.dataset = split.kept if held_out else split.training

    @cached_property
    def members(self) -> list[Member]:
        # A held-out row may be one that a transform refuses, although the search's rows were not.
        members = [member for member in members_of(self._result) if self._admits(member.evaluation)]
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
        best = self._result.best
        is_positive = best.observations.transform.multiplies and self._admits(self._result.best_evaluation)
        return mixture.kept_positive() if is_positive else mixture

    def _admits(self, evaluation: Evaluation) -> bool:
        return bool(self._result.setup.observations(evaluation.transform).transform.admits(self.dataset.y).all())

    def _predictive_of(self, member: Member, x: Floats) -> Predictive:
        model = self._result.model(member.evaluation.index).conditioned_on(self.dataset)
        predictive, time = model.predictive(x), self.dataset.time_input
        if time is None:
            return predictive
        is_ahead = x[:, time] > self.dataset.x[-1, time]
        return predictive.widened(np.where(is_ahead, spread_factor(model.posterior), 1.0))
