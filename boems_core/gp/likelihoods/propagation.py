"""Expectation propagation for one kernel with its values: the sites, the evidence, and a better noise."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.likelihoods.heavy_tails import Contamination, Offsets, down_weighted
from boems_core.gp.likelihoods.interface import GAUSSIAN, Latent, Likelihood, Noise, Tilted
from boems_core.gp.likelihoods.table import likelihood_of
from boems_core.gp.observations.observations import Observed
from boems_core.gp.observations.suspects import mask_of
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import Solver, SolverPoint
from boems_core.kernels.tree import Kernel

_MOST_SWEEPS = 10
_SETTLED = 0.02  # in log evidence
_MOST_JUDGINGS = 4
_NORMAL_MEDIAN = 0.4549  # of a squared standard normal number


@dataclass(frozen=True, eq=False)
class Approximation:
    """The Gaussian process on these `sites`, in place of the one under the likelihood."""

    solver: Solver
    layout: Layout
    theta: Floats
    likelihood: Likelihood
    sites: Rows
    known_point: SolverPoint | None = None

    @classmethod
    def first(cls, solver: Solver, layout: Layout, theta: Floats, likelihood: Likelihood) -> "Approximation":
        return cls(solver, layout, theta, likelihood, first_sites(likelihood))

    @property
    def noise(self) -> Noise:
        return self.likelihood.noise

    @cached_property
    def outliers(self) -> Mask:
        return mask_of(self.noise.outliers, len(self.sites))

    @cached_property
    def function(self) -> Callable[[Floats], SolverPoint]:
        """The sites' likelihood, by theta."""
        return self.solver.given(self.sites).bind(self.layout)

    @cached_property
    def point(self) -> SolverPoint:
        return self.known_point or self.function(self.theta)

    @cached_property
    def _left_out(self) -> Latent:
        """Of each site's target."""
        return Latent(*self.point.leave_one_out())

    @cached_property
    def cavity(self) -> Latent:
        mean, variance = self._left_out
        return Latent(mean, np.maximum(variance - self.sites.variances(self.likelihood.scale), 1e-6 * variance))

    @cached_property
    def _tilted(self) -> Tilted:
        return self.likelihood.tilted(self.cavity)

    @cached_property
    def offsets(self) -> Offsets:
        return Offsets(self.likelihood, self.cavity)

    @cached_property
    def _log_density(self) -> float:
        return Contamination(self.offsets, self._tilted.log_density).log_density(self.outliers)

    @cached_property
    def correction(self) -> float:
        """What turns the sites' log likelihood into that of the standardized target."""
        observed = self.likelihood.observed
        if self.noise.name == GAUSSIAN and not observed.observations.target.resolution:
            return float(observed.observations.log_jacobian(observed.dataset).sum())
        mean, variance = self._left_out
        of_sites = -0.5 * np.sum((self.sites.y - mean) ** 2 / variance + np.log(math.tau * variance))
        if not math.isfinite(found := self._log_density - of_sites + len(mean) * math.log(observed.dataset.y.std())):
            raise NumericalError("the likelihood is not finite")
        return float(found)

    @property
    def price(self) -> float:
        return self.noise.price + self.likelihood.price

    @property
    def evidence(self) -> float:
        """Given the kernel's values."""
        return self.point.value + self.correction - self.price

    def at(self, theta: Floats, point: SolverPoint) -> "Approximation":
        """With other values of the kernel, whose `point` is known on the same sites."""
        noise = replace(self.noise, scale=self.layout.noise_scale(theta))
        return replace(self, theta=theta, likelihood=replace(self.likelihood, noise=noise), known_point=point)

    def under(self, noise: Noise) -> "Approximation":
        """With the sites that this noise takes from the present cavities."""
        likelihood, theta = likelihood_of(self.likelihood.observed, noise), self.theta.copy()
        theta[self.layout.noise_place] = self.layout.theta(likelihood.scale)[self.layout.noise_place]
        sites = (self._tilted if noise is self.noise else likelihood.tilted(self.cavity)).sites
        sites = down_weighted(sites, mask_of(likelihood.noise.outliers, len(sites)))
        return Approximation(self.solver, self.layout, theta, likelihood, sites)

    def settled(self) -> "Approximation":
        found = self
        for _ in range(_MOST_SWEEPS * self.likelihood.needs_cavity):
            before, found = found, found.under(found.noise)
            if abs(found.evidence - before.evidence) < _SETTLED:
                break
        return found

    def better_noise(self) -> tuple[float, Noise]:
        """What promises the largest gain in log evidence, with that gain: other outliers, or other values."""
        refitted = self.likelihood.refitted(self.cavity, ~self.outliers)
        found = list(self._other_outliers(rescales=True))
        if refitted is not self.noise:
            likelihood = replace(self.likelihood, noise=refitted)
            odds = Contamination(Offsets(likelihood, self.cavity), likelihood.tilted(self.cavity).log_density)
            gain = odds.log_density(self.outliers) - self._log_density + self.noise.price - refitted.price
            # Values that have no price yet are only a first guess.
            found.append((math.inf if refitted.values and not self.noise.values else gain, refitted))
        return max([(0.0, self.noise), *found], key=lambda pair: pair[0])

    def _other_outliers(self, rescales: bool) -> Iterator[tuple[float, Noise]]:
        observed = self.likelihood.observed
        if not (observed.observations.target.has_outliers and self.likelihood.takes_outliers):
            return
        misfit = ((self.sites.y - self._left_out.mean) ** 2 / self._left_out.variance)[~self.outliers]
        # Outliers that were fitted as ordinary rows have widened the noise, and hide in it.
        narrower = float(np.median(misfit)) / _NORMAL_MEDIAN if rescales and self.noise.likelihood == GAUSSIAN else 1.0
        for factor in (1.0, narrower) if 0 < narrower < 0.9 else (1.0,):
            odds = Contamination(self.offsets, self._tilted.log_density)
            if factor != 1:
                likelihood = replace(self.likelihood, noise=self.noise.times(factor))
                cavity = Latent(self.cavity.mean, factor * self.cavity.variance)
                odds = Contamination(Offsets(likelihood, cavity), likelihood.tilted(cavity).log_density)
            for outliers in (odds.likeliest(self.outliers), observed.refused):
                if (outliers != self.outliers).any():
                    noise = replace(self.noise, outliers=tuple(np.flatnonzero(outliers).tolist()))
                    yield odds.log_density(outliers) - self._log_density, noise

    def judged(self) -> "Approximation":
        """With the outliers found anew, for rows that the kernel's values were not fitted to."""
        observed, starts = self.likelihood.observed, [self]
        if observed.observations.target.has_outliers and self.likelihood.takes_outliers:
            noise = replace(self.noise, outliers=tuple(np.flatnonzero(observed.suspects | self.outliers).tolist()))
            if noise != self.noise:
                starts.append(self.first(self.solver, self.layout, self.theta, replace(self.likelihood, noise=noise)))
        found = max((start.settled() for start in starts), key=lambda one: one.evidence)
        for _ in range(_MOST_JUDGINGS):
            gain, noise = max([(0.0, found.noise), *found._other_outliers(rescales=False)], key=lambda pair: pair[0])
            if gain <= 0 or (other := found.under(noise).settled()).evidence <= found.evidence:
                break
            found = other
        return found


def first_sites(likelihood: Likelihood) -> Rows:
    return down_weighted(sites := likelihood.first_sites(), mask_of(likelihood.noise.outliers, len(sites)))


def approximation_of(solver: Solver, observed: Observed, tree: Kernel, noise: Noise) -> Approximation:
    """For a fitted tree, from its first sites. It is yet to be `settled` or `judged`."""
    likelihood, layout = likelihood_of(observed, noise), Layout(tree)
    return Approximation.first(solver, layout, layout.theta(likelihood.scale), likelihood)
