"""One fitted kernel with its data, in the user's units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import Fit
from boems_core.gp.likelihoods.interface import Likelihood
from boems_core.gp.likelihoods.table import likelihood_of
from boems_core.gp.observations.counts import dispersion_of
from boems_core.gp.observations.members import Dispersion
from boems_core.gp.observations.observations import Observations, Target
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.priors import Priors
from boems_core.gp.solvers import subsets
from boems_core.gp.solvers.choice import AUTO, solver_for
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS
from boems_core.gp.solvers.posterior import Posterior
from boems_core.gp.solvers.scoring import conditioning_rows
from boems_core.kernels.printing import kernel_text, node_label
from boems_core.kernels.tree import Kernel, Parametrized, walk
from boems_core.kernels.units import to_user_units


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A Gaussian process with fitted hyperparameters. `score` and `log_likelihood` are per row."""

    dataset: Dataset
    observations: Observations
    fit: Fit
    score: float
    solver: str = AUTO
    problem: Problem | None = None
    """What the fit rested on, with `priors`, for its intervals."""
    priors: Priors | None = None
    rival_fits: tuple[Fit, ...] = ()
    """For the best model of a search: the others that the rows don't rule out. Its intervals span theirs."""

    def __repr__(self) -> str:
        return f"Model(kernel={self.kernel!r}, score={self.score:.4f}, transform={self.transform!r})"

    @property
    def log_likelihood(self) -> float:
        return self.fit.loglik

    @property
    def transform(self) -> str:
        return self.observations.transform.name

    @property
    def scaling(self) -> Scaling:
        return self.observations.scaling

    @cached_property
    def tree(self) -> Kernel:
        """The kernel with its values in the user's units."""
        return to_user_units(self.fit.tree, self.scaling)

    @property
    def kernel(self) -> str:
        """The structure, as text."""
        return kernel_text(self.tree, self.dataset.inputs)

    @property
    def fitted_kernel(self) -> str:
        """The same with its values, from which another fit would start."""
        return kernel_text(self.tree, self.dataset.inputs, values=True)

    @property
    def noise_variance(self) -> float:
        return self.likelihood.parameters()["noise.variance"]

    @cached_property
    def likelihood(self) -> Likelihood:
        return likelihood_of(self.observations, self.fit.noise)

    @property
    def parameters(self) -> dict[str, float]:
        """Every value in the user's units, such as "PER.period"; a second PER is "PER#2"."""
        found: dict[str, float] = {}
        seen = []
        for _, node in walk(self.tree):
            if isinstance(node, Parametrized):
                seen.append(label := node_label(node, numbered=len(self.dataset.inputs) > 1))
                prefix = label if seen.count(label) == 1 else f"{label}#{seen.count(label)}"
                found |= {f"{prefix}.{parameter.name}": node[parameter.name] for parameter in node.parameters}
        return found | self.likelihood.parameters()

    @cached_property
    def rows(self) -> Indices:
        """The rows that `posterior` is conditioned on: all of them, unless the data is long."""
        return conditioning_rows(self.dataset, self.solver)

    @cached_property
    def posterior(self) -> Posterior:
        """In standardized units."""
        rows = self.observations.rows(self.dataset.take(self.rows))
        return solver_for(rows, self.solver).posterior(self.fit.tree, self.likelihood.variances(rows))

    def predictive(self, x: Floats, errors: Floats | None = None) -> Predictive:
        """New observations at these (m, d) coordinates, noise included: with these error bars, or the usual one."""
        if len(self.rows) == len(self.dataset) or self.dataset.is_series:
            return self.predictive_from_rows(x, errors)
        from boems_core.gp.solvers.nearby import predict_nearby

        rows = self.observations.rows(self.dataset)
        latent = predict_nearby(self.fit.tree, self.likelihood.variances(rows), rows, self.scaling.inputs(x))
        return self._observed(x, *latent, errors)

    def predictive_from_rows(self, x: Floats, errors: Floats | None = None) -> Predictive:
        """The same from `rows` alone, which on a large table is quicker and has no seams."""
        return self._observed(x, *self.posterior.latent(self.scaling.inputs(x)), errors)

    def noise_at(self, x: Floats, mean: Floats, errors: Floats | None = None) -> Floats:
        """Its variance where the function has this mean, with these error bars or the usual one. Both standardized."""
        if errors is None and self.dataset.errors is not None:
            errors = np.median(self.dataset.errors, keepdims=True)
        return self.posterior.white_at(self.scaling.inputs(x)) + self.likelihood.variance_at(x, mean, errors)

    def _observed(self, x: Floats, mean: Floats, variance: Floats, errors: Floats | None) -> Predictive:
        return self.observations.predictive(x, mean, variance + self.noise_at(x, mean, errors), self.dispersion)

    def leave_one_out(self) -> Predictive:
        """Each of `rows`, predicted from the others."""
        return self.observations.predictive(self.dataset.x[self.rows], *self.posterior.leave_one_out, self.dispersion)

    @cached_property
    def dispersion(self) -> Dispersion | None:
        """If the target is a count."""
        if not self.observations.target.is_count:
            return None
        return dispersion_of(self.dataset.y[self.rows], self.observations.bell(*self.posterior.leave_one_out))

    def conditioned_on(self, dataset: Dataset, target: Target | None = None) -> "Model":
        """The same hyperparameters and scaling, with other rows and what is known of the target from those."""
        if dataset is self.dataset:
            return self
        observations = replace(self.observations, target=target) if target else self.observations
        return replace(self, dataset=dataset, observations=observations)

    @property
    def gpy_rows(self) -> Indices:
        """Those of an export: `rows`, unless they are too many for GPy."""
        return self.rows if len(self.rows) <= MOST_DENSE_ROWS else subsets.conditioning_rows(self.dataset)

    def to_gpy(self) -> Any:
        """A `GPy.models.GPRegression` on the standardized data, with the same likelihood.

        The columns of holidays, events and days of the month follow its inputs.
        """
        from boems_core.gp.gpy.bridge import gpy_model

        rows = self.observations.rows(self.dataset.take(self.gpy_rows))
        return gpy_model(self.fit.tree, self.likelihood.variances(rows), rows)
