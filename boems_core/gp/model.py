"""One fitted kernel with its data, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from boems_core.base.arrays import Floats, Indices, Mask
from boems_core.data.blanks import completions, filled_in
from boems_core.data.dataset import Dataset
from boems_core.data.matching import places_among
from boems_core.data.scaling import Scaling
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import Fit
from boems_core.gp.likelihoods.interface import GAUSSIAN, Latent, Likelihood, Noise, tag_of
from boems_core.gp.likelihoods.propagation import Approximation, approximation_of
from boems_core.gp.likelihoods.table import likelihood_of
from boems_core.gp.observations.observations import Observations, Observed, Target
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.prediction import Predictor
from boems_core.gp.priors import Priors
from boems_core.gp.rows import Rows
from boems_core.gp.solvers import subsets
from boems_core.gp.solvers.choice import AUTO, solver_for
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS
from boems_core.gp.solvers.posterior import Posterior
from boems_core.gp.solvers.scoring import conditioning_rows
from boems_core.kernels.printing import kernel_text, node_label
from boems_core.kernels.tree import Kernel, Parametrized, parametrized, walk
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
    suspects: tuple[int, ...] | None = None
    """If `dataset` is not what it was fitted to: the rows of it that the fit took for outliers."""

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
        """On the transform's scale. Where it varies, a typical row's."""
        if (found := self.noise_model.parameters().get("noise.variance")) is None:
            typical = np.median(self.noise_at(self.dataset.x[self.rows], self.approximation.cavity.mean))
            return float(typical) * self.scaling.y_scale**2
        return found

    @property
    def likelihood(self) -> str:
        """The name of its kind of noise, such as "gaussian" or "counts, heavy-tailed"."""
        return self.noise.name

    @property
    def tag(self) -> str:
        """What follows its kernel's text in a heading."""
        return tag_of(self.observations.transform, self.noise)

    @cached_property
    def noise(self) -> Noise:
        """The fit's. If the search kept its size even for speed, with the changes that the errors show."""
        fitted = self.problem.observed if self.problem else None
        is_late = self.observations.target.noise_changes and not (fitted and fitted.observations.target.noise_changes)
        if not (is_late and self.problem and self.fit.noise.likelihood == GAUSSIAN):
            return self.fit.noise
        found = self.approximation.likelihood.refitted(self.approximation.cavity, ~self.outliers)
        return replace(found, outliers=self.fit.noise.outliers)

    @cached_property
    def noise_model(self) -> Likelihood:
        return likelihood_of(self._observed, replace(self.noise, outliers=()))

    @property
    def parameters(self) -> dict[str, float]:
        """Every value in the user's units, such as "PER.period"; a second PER is "PER#2"."""
        return self.kernel_parameters | self.noise_model.parameters()

    @property
    def kernel_parameters(self) -> dict[str, float]:
        """The same without the noise's, which may take a fit of their own."""
        found: dict[str, float] = {}
        seen = []
        for _, node in walk(self.tree):
            if isinstance(node, Parametrized):
                seen.append(label := node_label(node, numbered=len(self.dataset.inputs) > 1))
                prefix = label if seen.count(label) == 1 else f"{label}#{seen.count(label)}"
                found |= {f"{prefix}.{parameter.name}": node[parameter.name] for parameter in node.parameters}
        return found

    @cached_property
    def rows(self) -> Indices:
        """The rows that `posterior` is conditioned on: all of them, unless the data is long."""
        return conditioning_rows(self.dataset, self.solver)

    @cached_property
    def _observed(self) -> Observed:
        return _observed_of(self.observations, self.dataset, self.solver)

    @property
    def _fitted_outliers(self) -> Indices:
        """As rows of `dataset`."""
        if self.suspects is not None or self.problem is None:
            return np.array(self.suspects or (), dtype=int)
        return self.problem.scoring.rows[list(self.fit.noise.outliers)]

    @cached_property
    def approximation(self) -> Approximation:
        """On `rows`. Any that the fit has not seen are judged here."""
        outliers = np.flatnonzero(np.isin(self.rows, self._fitted_outliers))
        noise, observed = replace(self.fit.noise, outliers=tuple(outliers.tolist())), self._observed
        with np.errstate(all="ignore"):
            found = approximation_of(solver_for(observed.rows, self.solver), observed, self.fit.tree, noise)
            is_seen = self.suspects is None and (self.problem is None or self.problem.size == len(self.rows))
            return found.settled() if is_seen or not self.observations.target.has_outliers else found.judged()

    @property
    def outliers(self) -> Mask:
        """Among `rows`."""
        is_judged = self.observations.target.has_outliers
        return self.approximation.outliers if is_judged else np.zeros(len(self.rows), dtype=bool)

    @cached_property
    def posterior(self) -> Posterior:
        """In standardized units, on the sites."""
        solver, sites = self.approximation.solver, self.approximation.sites
        return solver.given(sites).posterior(self.fit.tree, sites.variances(self.approximation.likelihood.scale))

    def latent(self, x: Floats) -> Latent:
        """At these (m, d) coordinates."""
        mean, variance = self.posterior.latent(self.scaling.inputs(x))
        return Latent(mean, variance + self._lent_doubt(x, variance))

    def joint(self, x: Floats) -> tuple[Floats, Floats]:
        """The same as a mean and an (m, m) covariance."""
        mean, covariance = self.posterior.joint(self.scaling.inputs(x))
        if loan := self.observations.loan:
            spreads = np.sqrt(self._lent_doubt(x, np.diag(covariance)))
            covariance += np.outer(spreads, spreads) * loan.correlations(x[:, self.dataset.time_input])
        return mean, covariance

    def _lent_doubt(self, x: Floats, variance: Floats) -> Floats | float:
        """A few rows can't show how far a series strays, so a borrower's doubt is at least what its lenders show."""
        if (loan := self.observations.loan) is None:
            return 0.0
        return np.maximum(loan.doubt(x[:, self.dataset.time_input]) / self.scaling.y_scale**2 - variance, 0.0)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.posterior, self.approximation, self.noise_model)

    def noise_at(self, x: Floats, mean: Floats, errors: Floats | None = None) -> Floats:
        """Its variance where the function has this mean, with these error bars or the usual one. Both standardized."""
        return self.predictor.white_at(x) + self.noise_model.variance_at(x, mean, self.predictor.or_usual(errors))

    def predictive(self, x: Floats, errors: Floats | None = None, noise: bool = True) -> Predictive:
        """New observations at these (m, d) coordinates: with these error bars, or the usual one.

        Without `noise`, the values to be expected there, such as a count's rate.
        """
        return self.predictor.limited(self.predictor.at(*self.despite_blanks(x, self.latent), errors, noise))

    def despite_blanks(self, x: Floats, latent: Callable[[Floats], Latent]) -> tuple[Floats, Latent]:
        """`x` with estimates for its NaNs, and the `latent` function over all that they might have been."""
        if not np.isnan(x).any():
            return x, latent(x)
        known = self.dataset.given_x
        whole, is_open = filled_in(known, x), np.isnan(x[:, self.inputs_read]).any(axis=1)
        versions = completions(known, x[is_open])
        mean, variance = latent(np.vstack([whole, *versions]))
        means, variances = (one[len(x) :].reshape(versions.shape[:2]) for one in (mean, variance))
        mean, variance, count = mean[: len(x)], variance[: len(x)], versions.shape[1]
        mean[is_open] = means.mean(axis=1)
        variance[is_open] = variances.mean(axis=1) + means.var(axis=1, ddof=1) * (1 + 1 / count)
        return whole, Latent(mean, variance)

    @property
    def inputs_read(self) -> list[int]:
        """By its kernel."""
        return sorted({node.dim for node in parametrized(self.fit.tree) if node.dim is not None})

    def leave_one_out(self) -> Predictive:
        """Each of `rows`, predicted from the others."""
        (mean, variance), data, predictor = self.approximation.cavity, self._observed.dataset, self.predictor
        latent = Latent(mean, np.maximum(variance - predictor.white_at(data.x), 0.0))
        return predictor.limited(predictor.at(data.x, latent, data.errors))

    def conditioned_on(self, dataset: Dataset, target: Target | None = None) -> "Model":
        """The same hyperparameters and scaling, with other rows and what is known of the target from those."""
        if dataset is self.dataset:
            return self
        target = replace(target or self.observations.target, resolution=self.observations.target.resolution)
        suspects = places_among(dataset, self.dataset.take(self._fitted_outliers))
        return replace(self, dataset=dataset, observations=replace(self.observations, target=target), suspects=suspects)

    @property
    def gpy_rows(self) -> Indices:
        """Those of an export: `rows`, unless they are too many for GPy."""
        return self.rows if len(self.rows) <= MOST_DENSE_ROWS else subsets.conditioning_rows(self.dataset)

    def to_gpy(self) -> Any:
        """A `GPy.models.GPRegression` on the standardized data, or on the sites that stand in for them.

        The columns of holidays, events and days of the month follow its inputs.
        """
        from boems_core.gp.gpy.bridge import gpy_model

        return gpy_model(self.fit.tree, self.gpy_sites.variances(self.approximation.likelihood.scale), self.gpy_sites)

    @property
    def gpy_sites(self) -> Rows:
        is_whole = len(self.gpy_rows) == len(self.rows)
        return (self if is_whole else self.conditioned_on(self.dataset.take(self.gpy_rows))).approximation.sites


@lru_cache(maxsize=2)
def _observed_of(observations: Observations, dataset: Dataset, solver: str) -> Observed:
    """One for a model, its rivals and its neighbours, since finding the rows that stand out is slow."""
    rows = conditioning_rows(dataset, solver)
    return Observed(observations, dataset if len(rows) == len(dataset) else dataset.take(rows))
