"""Fits a kernel and its noise by turns: Newton's steps on fixed sites, then the sites, outliers and values anew."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.modes import find_mode
from boems_core.gp.fitting.newton import TrustRegion
from boems_core.gp.fitting.problem import sites_of, solver_of
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.likelihoods.propagation import Approximation, approximation_of
from boems_core.gp.likelihoods.table import LIKELIHOODS, likelihood_of
from boems_core.gp.observations.observations import Observed
from boems_core.gp.rows import Rows

_MOST_TURNS = 6
_FEW = 2  # new outliers. More may be a change that the old values can't follow.
_LEAST_GAIN = 0.5  # in log evidence
# A child that is further behind keeps its parent's noise, since no change of that would bring it the lead.
_WITHIN_REACH = 10.0


def fit_with_noise(
    task: FitTask, observed: Observed, layout: Layout, prior: NormalPrior, rng: np.random.Generator
) -> Approximation:
    solver, noise = solver_of(task.problem), likelihood_of(observed, task.noise).noise

    def climbed(task: FitTask, sites: Rows, offset: float) -> Approximation:
        layout = Layout(task.tree)
        is_new = np.isnan(layout.theta(1.0)[:-1]).all()  # then the noise's size is another model's
        theta, point = find_mode(
            replace(task, noise=Noise() if is_new else task.noise).less(offset), solver.given(sites), layout, prior, rng
        )
        return (
            Approximation(solver, layout, theta, likelihood_of(observed, task.noise), sites).at(theta, point).settled()
        )

    def evidence(one: Approximation) -> float:
        return TrustRegion(one.function, prior, one.theta, one.point).evidence + one.correction - one.price

    def improved(found: Approximation, is_known: bool) -> Approximation:
        for turn in range(_MOST_TURNS):
            reached = evidence(found)
            behind = (task.leader if task.evidence_to_beat is None else task.evidence_to_beat) - reached
            if is_known and not turn and behind > _WITHIN_REACH:
                break
            gain, better = found.better_noise()
            if found.likelihood.needs_cavity:
                gain += TrustRegion(found.function, prior, found.theta, found.point).outlook
            if gain < max(_LEAST_GAIN, task.effort.tolerance, task.effort.share * behind):
                break
            try:
                moved = found.under(better)
                again = replace(
                    task, tree=layout.tree_at(found.theta), noise=better, effort=task.effort.from_its_values
                )
                other = climbed(
                    again, moved.sites, found.correction - found.price if better is found.noise else math.inf
                )
            except NumericalError:
                break
            if math.isfinite(gain) and evidence(other) <= reached:
                break
            found = other
        return found

    if task.parent is not None:
        with suppress(NumericalError):
            sites = sites_of(task.problem, task.parent, noise)
            is_known = noise.likelihood == task.noise.likelihood
            return improved(climbed(replace(task, noise=noise), sites.rows, sites.offset), is_known)
    found: list[Approximation] = []
    if noise.scale and not np.isnan(layout.theta(noise.scale)).any():  # it comes from a search on fewer rows
        start = approximation_of(solver, observed, task.tree, noise).judged()
        heir = improved(climbed(replace(task, noise=start.noise), start.sites, start.correction - start.price), False)
        if len(set(heir.noise.outliers) - set(noise.outliers)) <= _FEW:
            return heir
        found = [heir]
    failure = NumericalError("no fit")
    may_have_outliers = observed.observations.target.has_outliers and LIKELIHOODS[noise.likelihood].takes_outliers
    if task.problem.scoring.is_in_blocks:  # a second try from the same rows would take the same steps
        may_have_outliers &= bool(observed.suspects.any())
    for outliers in [noise.outliers, *([tuple(np.flatnonzero(observed.suspects).tolist())] * may_have_outliers)]:
        if outliers is noise.outliers or not (found and set(outliers) <= set(found[-1].noise.outliers)):
            try:
                sites = sites_of(task.problem, None, start_noise := replace(noise, outliers=outliers))
                found.append(improved(climbed(replace(task, noise=start_noise), sites.rows, sites.offset), False))
            except NumericalError as error:
                failure = error
    if not found:
        raise failure
    return max(found, key=evidence)
