"""A hand-built kernel against a search's best, on the same rows and by the same score."""

import math
from dataclasses import dataclass, replace

from boems_core.base.errors import InputError, NumericalError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.task import THOROUGH, FitTask
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.model import Model
from boems_core.kernels.tree import Kernel, Parametrized, Path, leaves, map_nodes
from boems_core.kernels.units import to_standard_units
from boems_core.lab.teaching.sketch import Sketch
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings

RULES = SearchSettings(
    budget=30, transform="none", priors="wide", likelihood="gaussian", counts=False, bounds=(None, None)
)
DRAW = 1.0
"""The difference in log evidence below which nobody wins."""


@dataclass(frozen=True)
class Duel:
    yours: Model
    rival: Model

    @classmethod
    def of(cls, sketch: Sketch, result: SearchResult) -> "Duel":
        """The rival is the model with the highest score, which need not be the short one that the search prefers.

        A period that the user has stated was not looked for, so either side may hold it and save its price.
        """
        rival = result.model(max(result.ranked, key=lambda evaluation: evaluation.score or 0.0).index)
        setup, settings, tree = result.setup, result.settings, to_standard_units(sketch.user_tree, rival.scaling)
        noise = Noise(scale=(sketch.noise_std / rival.scaling.y_scale) ** 2)
        task = FitTask(setup.problem(rival.transform), tree, setup.priors, (settings.seed,), noise=noise)

        def fitted(start: Kernel, noise: Noise) -> Model:
            found = fit(replace(task, tree=start, noise=noise, effort=THOROUGH))
            return replace(rival, fit=found, score=found.score(settings.score))

        def or_holding(model: Model, start: Kernel, noise: Noise) -> Model:
            held = _with_periods_of(tree, start)
            return model if held == start else max(model, fitted(held, noise), key=log_evidence)

        try:
            return cls(or_holding(fitted(tree, noise), tree, noise), or_holding(rival, rival.fit.tree, rival.fit.noise))
        except NumericalError as error:
            raise InputError(f"Your kernel could not be fitted: {error}. Try other values to start from.") from None

    @property
    def lead(self) -> float:
        return log_evidence(self.yours) - log_evidence(self.rival)


def _with_periods_of(stated: Kernel, tree: Kernel) -> Kernel:
    """The `tree`, in which each period that is near one of the `stated` tree is held at that."""

    def held(_: Path, node: Parametrized) -> Parametrized:
        own = node.get("period") or math.inf
        periods = [leaf["period"] for leaf in leaves(stated) if leaf.get("period") and leaf.dim == node.dim]
        nearest = min(periods, key=lambda period: abs(period - own), default=math.nan)
        return node.with_values({"period": nearest}, hold=True) if math.isclose(own, nearest, rel_tol=0.1) else node

    return map_nodes(tree, held)


def log_evidence(model: Model) -> float:
    return model.score * len(model.dataset)
