"""Forecasts that average over a search's models."""

from functools import cached_property

from boems_core.arrays import Floats
from boems_core.forecast.averaging import Member, members_of
from boems_core.gp.model import Model
from boems_core.gp.predictive import Predictive
from boems_core.search.result import SearchResult


class Forecaster:
    """Conditioned on all rows; with `held_out=False`, only on those that the search saw."""

    def __init__(self, result: SearchResult, held_out: bool = True) -> None:
        self._result = result
        split = result.setup.split
        self.dataset = split.kept if held_out else split.training

    @cached_property
    def members(self) -> list[Member]:
        best = self._result.best_evaluation
        return members_of(self._result.ranked, len(self._result.setup.problem(best.transform).y))

    @cached_property
    def _models(self) -> list[Model]:
        return [self._result.model(m.evaluation.index).conditioned_on(self.dataset) for m in self.members]

    def predictive(self, x: Floats) -> Predictive:
        """New observations at these (m, d) coordinates."""
        return Predictive.mixture(
            [model.predictive(x) for model in self._models], [member.weight for member in self.members]
        )
