"""A hand-built kernel against a search's best, on the same rows and by the same score."""

from dataclasses import dataclass, replace

from boems_core.base.errors import InputError, NumericalError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.task import THOROUGH, FitTask
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.model import Model
from boems_core.kernels.units import to_standard_units
from boems_core.lab.teaching.sketch import Sketch
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings

RULES = SearchSettings(budget=30, transform="none", priors="wide", everyday=False)
DRAW = 1.0
"""The difference in log evidence below which nobody wins."""


@dataclass(frozen=True)
class Duel:
    yours: Model
    rival: Model

    @classmethod
    def of(cls, sketch: Sketch, result: SearchResult) -> "Duel":
        """The rival is the model with the highest score, which need not be the short one that the search prefers."""
        rival = result.model(max(result.ranked, key=lambda evaluation: evaluation.score or 0.0).index)
        setup, scaling = result.setup, rival.scaling
        task = FitTask(
            setup.problem(rival.transform),
            to_standard_units(sketch.user_tree, scaling),
            setup.priors,
            (result.settings.seed,),
            noise=Noise(scale=(sketch.noise_std / scaling.y_scale) ** 2),
            effort=THOROUGH,
        )
        try:
            found = fit(task)
        except NumericalError as error:
            raise InputError(f"Your kernel could not be fitted: {error}. Try other values to start from.") from None
        return cls(replace(rival, fit=found, score=found.score(result.settings.score)), rival)

    @property
    def lead(self) -> float:
        return log_evidence(self.yours) - log_evidence(self.rival)


def log_evidence(model: Model) -> float:
    return model.score * len(model.dataset)
