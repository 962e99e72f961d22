"""Fits a kernel and its noise by turns: Newton's steps on fixed sites, then the sites, outliers and values anew."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.modes import find_mode
from boems_core.gp.fitting.newton import TrustRegion
from boems_core.gp.fitting.problem import sites_of, solver_of
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.likelihoods.interface import GAUSSIAN, Noise
from boems_core.gp.likelihoods.propagation import Approximation, approximation_of, first_sites
from boems_core.gp.likelihoods.table import LIKELIHOODS, likelihood_of
from boems_core.gp.observations.observations import Observed
from boems_core.gp.observations.suspects import wild
from boems_core.gp.rows import Rows
from boems_core.kernels.tree import Kernel

_MOST_TURNS = 6
_FEW = 2  # new outliers. More may be a change that the old values can't follow.
_LEAST_GAIN = 0.5  # in log evidence
_SLACK = 0.1  # of what a turn promises
_WORTH_A_TURN = 6.0  # times what is worth a step, since a turn takes several


def fit_with_noise(
    task: FitTask, observed: Observed, layout: Layout, prior: NormalPrior, rng: np.random.Generator
) -> Approximation:
    """The task's tree at a mode, with its noise and outliers: from its parent's, from stored ones, or from nothing."""
    turns, noise = _Turns(task, observed, layout, prior, rng), likelihood_of(observed, task.noise).noise
    if task.parent is not None:
        with suppress(NumericalError):
            return turns.from_parent(task.parent, noise)
    heirs = []
    if noise.scale and not np.isnan(layout.theta(noise.scale)).any():  # it comes from a search on fewer rows
        heirs = [turns.from_stored(noise)]
        if len(set(heirs[0].noise.outliers) - set(noise.outliers)) <= _FEW:
            return heirs[0]
    return turns.afresh(noise, heirs)


@dataclass(frozen=True, eq=False)
class _Turns:
    """What all the turns of one fit share."""

    task: FitTask
    observed: Observed
    layout: Layout
    prior: NormalPrior
    rng: np.random.Generator

    def from_parent(self, parent: Kernel, noise: Noise) -> Approximation:
        sites = sites_of(self.task.problem, parent, noise)
        start = self._climbed(noise, sites.rows, sites.offset)
        is_known = noise.likelihood == self.task.noise.likelihood
        is_hopeless = is_known and self._to_beat - self._evidence(start) > self.task.effort.reach
        return start if is_hopeless else self._improved(start)

    def from_stored(self, noise: Noise) -> Approximation:
        start = approximation_of(solver_of(self.task.problem), self.observed, self.task.tree, noise).judged()
        return self._improved(self._climbed(start.noise, start.sites, start.correction - start.price))

    def afresh(self, noise: Noise, heirs: list[Approximation]) -> Approximation:
        """The best of the `heirs`, a fit from the noise's outliers, and perhaps one from the rows that stand out."""
        observed, found, failure = self.observed, list(heirs), NumericalError("no fit")
        try:
            found.append(self._from_first_sites(noise, found))
        except NumericalError as error:
            failure = error
        # Later models leave the suspects to the first ones, from which they inherit what was found.
        suspects = observed.suspects & (self.task.leader == -math.inf or bool(heirs))
        suspects &= observed.observations.target.has_outliers and LIKELIHOODS[noise.likelihood].takes_outliers
        # A fit finds a lone outlier by itself, but bends to a run of them and to a wild one, which spoils its values.
        missed, is_wild = suspects & ~found[-1].outliers if found else suspects, wild(observed.rows.y)
        if (missed & (np.roll(missed, 1) | is_wild)).any():
            near = found[-1] if found and not is_wild.any() else None
            outliers = (suspects | near.outliers) if near else suspects
            noise = replace(noise, outliers=tuple(np.flatnonzero(outliers).tolist()))
            try:
                found.append(self._from_first_sites(noise, found, near))
            except NumericalError as error:
                failure = error
        if not found:
            raise failure
        return max(found, key=self._evidence)

    def _from_first_sites(
        self, noise: Noise, rivals: list[Approximation], near: Approximation | None = None
    ) -> Approximation:
        problem, sites = self.task.problem, first_sites(likelihood_of(self.observed, noise))
        is_exact = noise.name == self.observed.observations.likelihood == GAUSSIAN
        noise = replace(noise, scale=near.noise.scale) if near else noise
        start = self._climbed(noise, sites, problem.log_jacobian if is_exact else None, near)
        return self._improved(start, max(map(self._evidence, rivals), default=-math.inf))

    def _climbed(
        self, noise: Noise, sites: Rows, offset: float | None, near: Approximation | None = None, slack: float = 0.0
    ) -> Approximation:
        """To a mode on these sites, from the task's tree or from the values of a fit that is `near` it already.

        Steps that promise less than `slack` are left to a later turn.
        """
        task, solver = replace(self.task, noise=noise).less(offset), solver_of(self.task.problem)
        if near:
            effort = replace(task.effort.from_its_values, tolerance=max(task.effort.tolerance, slack))
            task = replace(task, tree=self.layout.tree_at(near.theta), effort=effort)
        layout = Layout(task.tree)
        if np.isnan(layout.theta(1.0)[:-1]).all():  # then the noise's size is another model's
            task = replace(task, noise=Noise())
        theta, point = find_mode(task, solver.given(sites), layout, self.prior, self.rng)
        found = Approximation(solver, layout, theta, likelihood_of(self.observed, noise), sites)
        return found.at(theta, point).settled()

    def _improved(self, found: Approximation, rival: float = -math.inf) -> Approximation:
        """By turns, for as long as one promises enough beside what it lacks to pass the leader and the `rival`."""
        effort, slack = self.task.effort, 0.0
        for turn in range(_MOST_TURNS):
            reached = self._evidence(found)
            gain, better = found.better_noise()
            if found.likelihood.needs_cavity or slack > effort.tolerance:
                gain += self._region(found).outlook
            behind = max(self._to_beat, rival) - reached
            if gain < max(_LEAST_GAIN, _WORTH_A_TURN * effort.tolerance, effort.share * behind):
                break
            offset = found.correction - found.price if better is found.noise else None
            try:
                slack = _SLACK * gain if math.isfinite(gain) and turn < _MOST_TURNS - 1 else 0.0
                other = self._climbed(better, found.under(better).sites, offset, found, slack)
            except NumericalError:
                break
            if math.isfinite(gain) and self._evidence(other) <= reached:
                break
            found = other
        return found

    @property
    def _to_beat(self) -> float:
        return self.task.leader if self.task.evidence_to_beat is None else self.task.evidence_to_beat

    def _region(self, one: Approximation) -> TrustRegion:
        return TrustRegion(one.function, self.prior, one.theta, one.point)

    def _evidence(self, one: Approximation) -> float:
        return self._region(one).evidence + one.correction - one.price
