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
from boems_core.gp.observations.suspects import wild
from boems_core.gp.rows import Rows

_MOST_TURNS = 6
_FEW = 2  # new outliers. More may be a change that the old values can't follow.
_LEAST_GAIN = 0.5  # in log evidence
_WORTH_A_TURN = 6.0  # times what is worth a step, since a turn takes several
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

    def improved(found: Approximation, is_known: bool, rival: float = -math.inf) -> Approximation:
        to_beat = max(task.leader if task.evidence_to_beat is None else task.evidence_to_beat, rival)
        for turn in range(_MOST_TURNS):
            reached = evidence(found)
            behind = to_beat - reached
            if is_known and not turn and behind > _WITHIN_REACH:
                break
            gain, better = found.better_noise()
            if found.likelihood.needs_cavity:
                gain += TrustRegion(found.function, prior, found.theta, found.point).outlook
            if gain < max(_LEAST_GAIN, _WORTH_A_TURN * task.effort.tolerance, task.effort.share * behind):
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
    # Later models leave the suspects to the first ones, from which they inherit what was found.
    suspects = observed.suspects & (task.leader == -math.inf or bool(found))
    suspects &= observed.observations.target.has_outliers and LIKELIHOODS[noise.likelihood].takes_outliers
    for is_second, outliers in enumerate((noise.outliers, tuple(np.flatnonzero(suspects).tolist()))):
        # A fit finds a lone outlier by itself, but bends to a run of them and to a wild one.
        missed = suspects & ~found[-1].outliers if found else suspects
        if not is_second or (missed & (np.roll(missed, 1) | wild(observed.rows.y))).any():
            try:
                sites = sites_of(task.problem, None, start_noise := replace(noise, outliers=outliers))
                again = replace(task, noise=start_noise)
                if is_second and found and not wild(observed.rows.y).any():  # which would have spoilt its values
                    tree, start_noise = (
                        layout.tree_at(found[-1].theta),
                        replace(start_noise, scale=found[-1].noise.scale),
                    )
                    again = replace(task, tree=tree, noise=start_noise, effort=task.effort.from_its_values)
                start = climbed(again, sites.rows, sites.offset)
                found.append(improved(start, False, max(map(evidence, found), default=-math.inf)))
            except NumericalError as error:
                failure = error
    if not found:
        raise failure
    return max(found, key=evidence)
