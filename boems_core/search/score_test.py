"""What a model would score, judged at its starting values: Rao's score test, and the one step that it suggests."""

import math
from contextlib import suppress

import numpy as np

from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.newton import TrustRegion
from boems_core.gp.fitting.problem import Problem, sites_of
from boems_core.gp.fitting.starts import Starts
from boems_core.gp.layout import Layout
from boems_core.gp.priors import Priors
from boems_core.gp.threads import one_thread
from boems_core.search.records import Proposal

_FARTHEST = 4.0  # in logs: how far a parabola is believed
_STARTS_FOR_A_PLACE = 3
_NONE = -math.inf, -math.inf


def score_test(proposal: Proposal, problem: Problem, priors: Priors) -> tuple[float, float]:
    """The Laplace score per row that one Newton step promises, and that which it reaches. −∞ if there is none."""
    layout = Layout(proposal.tree)
    try:
        sites = sites_of(problem, proposal.parent, proposal.noise)
    except NumericalError:
        return _NONE
    prior, likelihood = layout.prior(priors), sites.solver.bind(layout)
    starts = Starts(layout, prior, problem, proposal.noise.scale, proposal.clues, np.random.default_rng(0))
    # No gradient leads from one period or place to another.
    more = _STARTS_FOR_A_PLACE if starts.new_names & {"period", "location"} else 1
    points = []
    with one_thread(), np.errstate(all="ignore"):
        for theta in [starts.nearest(), *map(starts.varied, range(1, more))]:
            with suppress(NumericalError, OverflowError, ZeroDivisionError):
                points.append((likelihood(theta), theta))
        if not points:
            return _NONE
        point, theta = max(points, key=lambda pair: pair[0].value + prior.log_density(pair[1]))
        region = TrustRegion(likelihood, prior, theta, point)
        slope, stiffness, _ = region.parabola
        step = np.clip(slope / stiffness, -_FARTHEST, _FARTHEST)
        promised, start = float(step @ (slope - 0.5 * stiffness * step)), region.value
        evidence = region.evidence + sites.offset
        region.step()
    if not math.isfinite(evidence + promised):
        return _NONE
    return (evidence + promised) / problem.size, (evidence + region.value - start) / problem.size
