"""Model space as a plane, for showing what the surrogate knew at one step of a search."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.search.distances import Frobenius
from boems_core.search.records import Origin, Proposal
from boems_core.search.result import SearchResult
from boems_core.search.surrogate import Prospects, Surrogate

_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class ModelMap:
    """The models that a run evaluated or seriously considered. Their places are the same at every step."""

    kernels: list[str]
    places: Floats
    """(models, 2), by classical scaling of the Frobenius distances."""
    evaluated_at: list[int | None]
    _models: list[Proposal]
    _result: SearchResult
    _distance: Frobenius

    def prospects_before(self, index: int) -> Prospects:
        """What the surrogate made of each model, knowing only the (one or more) evaluations before."""
        return Surrogate(self._result.evaluations[:index], self._distance).prospects(self._models)


def model_map(result: SearchResult) -> ModelMap:
    evaluations = result.evaluations[:_MOST_STEPS]
    considered = [Proposal(c.tree, Origin("candidate")) for e in evaluations for c in e.origin.candidates]
    models = list({model.key: model for model in [*considered, *(e.as_parent for e in evaluations)]}.values())
    distance = Frobenius(result.setup.brief.problem.rows.x)
    squares = distance.between(models, models)
    # Products of LIN lie so far out that everything else would be one dot.
    squares = np.log1p(squares / (np.median(squares) or 1.0))
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    spreads, axes = np.linalg.eigh(-0.5 * centred)
    places = np.zeros((len(models), 2))
    places[:, : len(models)] = (axes * np.sqrt(np.maximum(spreads, 0.0)))[:, ::-1][:, :2]
    indices = {evaluation.as_parent.key: evaluation.index for evaluation in reversed(evaluations)}
    kernels = [result.text(model.tree) for model in models]
    return ModelMap(kernels, places, [indices.get(model.key) for model in models], models, result, distance)
