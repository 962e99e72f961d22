"""A first look at a table, by one plain model of a few hundred rows: which inputs matter, and on what scale."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boems_core.base.errors import NumericalError
from boems_core.data.blanks import filled_in
from boems_core.data.dataset import Dataset
from boems_core.data.placings import Placing, placings_of
from boems_core.data.scaling import Scaling
from boems_core.data.warps import Warp, warp_for
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import LIGHT, Fit, FitTask
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.observations.suspects import wild
from boems_core.gp.priors import priors_from
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.threads import one_thread
from boems_core.kernels.definitions import first_that
from boems_core.kernels.tree import base, leaves, multiply

MANY_INPUTS = 14
MANY_ROWS = 150
_ROWS, _ROWS_BLANKED, _FEWEST_TO_WARP = 500, 200, 50
_PRICE_OF_WARP = 3.0  # in log evidence
_EFFORT = LIGHT.from_its_values


class _Look(NamedTuple):
    warps: tuple[Warp, ...]
    logs: bool
    rows: Rows
    fit: Fit
    evidence: float

    @property
    def relevance(self) -> tuple[float, ...]:
        each = sorted(leaves(self.fit.tree), key=lambda leaf: leaf.dim or 0)
        rates = (one["contrast"] ** 0.5 if one.definition.is_category else 1 / one["lengthscale"] for one in each)
        return tuple(round(rate, 4) for rate in rates)


@one_thread()
def surveyed(table: Dataset, may_warp: bool) -> Scaling:
    """The scaling of its inputs, with their relevance. If it `may_warp`, with what warps and orders the rows show."""
    placings = tuple(replace(one, is_clear=one.is_clear and may_warp) for one in placings_of(table))
    numbers = [dim for dim, column in enumerate(table.inputs) if column.kind == "number"]
    may_warp = may_warp and len(table) >= _FEWEST_TO_WARP
    candidates = tuple(warp for dim in numbers if may_warp and (warp := warp_for(dim, table.x[:, dim])))
    rows, gaps = np.random.default_rng(0).permutation(np.flatnonzero(~wild(table.y))), np.isnan(table.given_x)
    is_whole = ~gaps[rows].any(axis=1)
    some = table.take((rows[is_whole] if is_whole.sum() >= min(_ROWS, len(rows)) / 2 else rows)[:_ROWS])
    if np.ptp(some.y) > 0 and (candidates or gaps.any() or len(table) >= MANY_ROWS or len(table.inputs) > MANY_INPUTS):
        with suppress(NumericalError):
            best = _best_look(table, some, candidates, placings)
            scaling = Scaling.of(table, best.warps, placings)
            variances = _blank_variances(table, some, scaling, best) if gaps.any() else ()
            return replace(scaling, relevance=best.relevance, blank_variances=variances)
    return Scaling.of(table, placings=placings)


def _blank_variances(table: Dataset, some: Dataset, scaling: Scaling, look: _Look) -> tuple[float, ...]:
    """How far the model's mean moves when an input that is known gives way to its estimate."""
    posterior = DenseSolver(look.rows).posterior(look.fit.tree, look.rows.variances(look.fit.noise.scale or 1.0))
    known, x = table.given_x, some.x[:_ROWS_BLANKED]
    before, found = posterior.mean(scaling.inputs(x)), np.zeros(x.shape[1])
    for dim in np.flatnonzero(np.isnan(known).any(axis=0)):
        estimated = filled_in(known, np.where(np.arange(x.shape[1]) == dim, np.nan, x))
        found[dim] = np.mean((posterior.mean(scaling.inputs(estimated)) - before) ** 2)
    return tuple(found.tolist())


def _best_look(table: Dataset, some: Dataset, candidates: tuple[Warp, ...], placings: tuple[Placing, ...]) -> _Look:
    smooth, category = first_that(lambda kernel: kernel.is_gaussian), first_that(lambda kernel: kernel.is_category)
    labels = {dim for dim, one in enumerate(table.inputs) if one.levels} - {one.dim for one in placings if one.is_clear}
    joint = multiply(base(category if dim in labels else smooth, dim) for dim in range(len(table.inputs)))

    def look(warps: tuple[Warp, ...], logs: bool, start: _Look | None = None) -> _Look:
        y = np.log(some.y) if logs else some.y
        rows = Rows(Scaling.of(table, warps, placings).inputs(some.x), (y - y.mean()) / y.std())
        jacobian = -len(y) * math.log(y.std()) - logs * float(y.sum())
        problem = Problem((some.fingerprint, rows.x.tobytes(), logs), rows, (), jacobian)
        tree, noise = (start.fit.tree, start.fit.noise) if start else (joint, Noise())
        to_beat = start.evidence + _PRICE_OF_WARP * len(warps) if start else None
        found = fit(
            FitTask(problem, tree, priors_from("wide"), (0,), noise=noise, effort=_EFFORT, evidence_to_beat=to_beat)
        )
        return _Look(warps, logs, rows, found, found.laplace * len(y) - _PRICE_OF_WARP * len(warps))

    best = look((), False)
    least = sorted(best.relevance)[-MANY_INPUTS:][0]
    candidates = tuple(warp for warp in candidates if best.relevance[warp.dim] >= least)
    # A power law shows only with both the target and its inputs in logs.
    others = [(warps, True) for warps in dict.fromkeys([(), candidates]) if some.y.min() > 0]
    best = max([best, *(look(warps, logs, best) for warps, logs in others)], key=lambda one: one.evidence)
    for warp in candidates:
        warps = tuple(one for one in candidates if (one in best.warps) != (one is warp))
        best = max(best, look(warps, best.logs, best), key=lambda one: one.evidence)
    return best
