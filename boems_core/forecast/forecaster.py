"""Forecasts that average over a search's models."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.forecast.averaging import Member, by_track_record, members_of
from boems_core.forecast.calibration import Widening, widening_of
from boems_core.forecast.far_inputs import latent_beyond
from boems_core.forecast.table_average import TableAverage
from boems_core.forecast.track_record import TrackRecord
from boems_core.gp.model import Model
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.kernels.tree import parametrized
from boems_core.prepare.views import MOST_REFUSED
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult

# In log evidence. Of series that were never negative, far more can't be than can.
_NEARLY_AS_WELL = 8.0


class Forecaster:
    """Conditioned on all rows but those set aside; with `held_out=False`, only on those that the search saw."""

    def __init__(self, result: SearchResult, held_out: bool = True) -> None:
        self._result = result
        split = result.setup.split
        self.dataset = split.kept if held_out else split.training
        # Held-out rows may hold outliers too. The models are chosen by now, so looking at them changes no score.
        self.setup = result.setup.whole if held_out else result.setup
        self._models: dict[int, Model] = {}
        self._records: dict[int, TrackRecord] = {}

    @property
    def inputs_used(self) -> list[int]:
        """Those that a plan must give. To a table's other models, one that the best lacks may be a blank."""
        members = [member.evaluation for member in self.members]
        asked = members if self.dataset.is_series else [self._result.best_evaluation]
        used = {node.dim for one in asked for node in parametrized(one.tree)} | {self.dataset.time_input}
        used |= {closure.place for closure in self.setup.target.closures if closure.kind == "input"}
        return sorted(dim for dim in used if dim is not None)

    @cached_property
    def members(self) -> list[Member]:
        # A held-out row may be one that a transform refuses, although the search's rows were not.
        members = [member for member in members_of(self._result) if self._admits(member.evaluation)]
        if not members:
            raise InputError(
                f"The models are of the logarithm of '{self.dataset.target}', but a held-out row is not "
                "positive. Search again with the transform 'none'."
            )
        if len(members) == 1 or not self.dataset.is_series:
            return members
        return by_track_record(members, [self._record(member.evaluation) for member in members])

    @property
    def note(self) -> str:
        parts = [f"{weight:.0%} {evaluation.label}" for evaluation, weight in self.members]
        more = f", and {len(parts) - 3} more" if len(parts) > 3 else ""
        return f"The forecast is a weighted average: {', '.join(parts[:3])}{more}."

    def predictive(self, x: Floats, errors: Floats | None = None, noise: bool = True) -> Predictive:
        """New observations at these (m, d) coordinates, with these error bars or else the usual one.

        Without `noise`, the values to be expected there. Each model has equally many of its members, in a row.
        """
        time = self.dataset.time_input
        if time is None:
            return self.models[0].predictor.limited(self._table.predictive(x, errors, noise), self._may_be_positive)
        past, parts = self.setup.training.x[:, time], []
        # A track record counts rows, of which several may share a time.
        steps = (x[:, time] - past[-1]) / min(self.dataset.step, np.ptp(past) / (len(past) - 1) or np.inf)
        for place, model in enumerate(self.models):
            factors = self.widenings[place].at(steps) if (steps > 0).any() else np.ones((1, len(x)))
            belief = model.despite_blanks(x, partial(latent_beyond, model))
            futures = [model.predictor.at(*belief, errors, noise, factor) for factor in factors]
            members = tuple(future.members[0] for future in futures)
            parts.append(replace(futures[0], members=members, weights=np.full(len(members), 1 / len(members))))
        mixture = Predictive.mixture(parts, [member.weight for member in self.members])
        return self.models[0].predictor.limited(mixture, self._may_be_positive)

    @cached_property
    def _table(self) -> TableAverage:
        return TableAverage(self.models, [member.weight for member in self.members])

    @cached_property
    def _may_be_positive(self) -> bool:
        """Whether a kernel does nearly as well in a model that can't be negative as it does in any."""
        rows, best = self._result.setup.problem(self._result.best_evaluation.transform).size, dict[str, float]()
        for evaluation in self._result.ranked:
            behind = rows * (best.setdefault(evaluation.as_parent.key, evaluation.merit) - evaluation.merit)
            is_rivalled = behind > 0 or evaluation is self._result.best_evaluation
            if TRANSFORMS[evaluation.transform].is_positive and is_rivalled and behind < _NEARLY_AS_WELL:
                return True
        return False

    @cached_property
    def models(self) -> list[Model]:
        """Of the members, conditioned on this forecaster's rows."""
        return [self._model(member.evaluation) for member in self.members]

    @cached_property
    def widenings(self) -> list[Widening]:
        rows = np.inf if self._result.setup.measured.loan else len(self.setup.training)  # a borrower has its sisters'
        return [widening_of(self._record(member.evaluation), rows) for member in self.members]

    def _model(self, evaluation: Evaluation) -> Model:
        if (index := evaluation.index) not in self._models:
            self._models[index] = self._result.model(index).conditioned_on(self.setup.training, self.setup.target)
        return self._models[index]

    def _record(self, evaluation: Evaluation) -> TrackRecord:
        if evaluation.index not in self._records:
            self._records[evaluation.index] = TrackRecord.of(self._model(evaluation))
        return self._records[evaluation.index]

    def _admits(self, evaluation: Evaluation) -> bool:
        transform = self._result.setup.observations(evaluation.transform).transform
        return bool(np.mean(~transform.admits(self.setup.training.y)) <= MOST_REFUSED * self.setup.target.has_outliers)
