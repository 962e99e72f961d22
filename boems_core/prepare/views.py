"""The likelihoods and transforms under which a search sees its rows. The evidence chooses among them."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.stored import Unbounded
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.likelihoods.circular import Circular
from boems_core.gp.likelihoods.counts import Counts
from boems_core.gp.likelihoods.interface import CHANGING, GAUSSIAN, HEAVY_TAILED, Likelihood
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.gp.observations.bounds import Bounds, are_counts, limits_of
from boems_core.gp.observations.loan import Loan
from boems_core.gp.observations.observations import Observations, Target
from boems_core.gp.observations.suspects import standing_out, wild
from boems_core.gp.observations.transforms import LOGARITHM, TRANSFORMS, UNCHANGED, Angle, Bounded, Transform
from boems_core.prepare.assumptions import AUTO, Assumptions

_MARGIN = 0.02  # of the target's range
MOST_REFUSED = 0.1
"""The share of the rows that a transform may refuse, as the logarithm does a zero. They are outliers under it."""


@dataclass(frozen=True, eq=False)
class View:
    """It is stored with a run, whose models then keep their meaning."""

    scaling: Scaling
    likelihood: str = GAUSSIAN
    constants: tuple[Unbounded, ...] = ()
    """Of its transform."""


def views_of(training: Dataset, target: Target, assumed: Assumptions, inputs: Scaling) -> dict[str, View]:
    """By the transform's name, the plainest first. All scale their `inputs` alike."""
    views = {}
    for likelihood, transform in _choices(training, target, assumed):
        y = training.y[transform.admits(training.y)]
        tame = y[~wild(transform.forward(y))] if target.has_outliers else y
        y_mean, y_scale = transform.standard(tame if np.ptp(tame) else y)
        if target.has_outliers and likelihood in (GAUSSIAN, Counts.name) and len(y) == len(training):
            # A drift returns to this mean, so no shock may move it.
            values = transform.forward(y)
            y_mean = (
                float(values[is_usual].mean()) if (is_usual := standing_out(training, values) == 0).any() else y_mean
            )
        if y_scale > 0:
            views[transform.name] = View(
                replace(inputs, y_mean=y_mean, y_scale=y_scale), likelihood, astuple(transform)
            )
    return views


def views_with(loan: Loan, views: Mapping[str, View], training: Dataset) -> dict[str, View]:
    """Those that are on the loan's scale, standardized for what its pattern leaves."""
    found = {}
    for name, view in views.items():
        transform = type(TRANSFORMS[name])(*view.constants)
        if (transform.multiplies if loan.multiplies else transform == UNCHANGED) and Angle.name not in views:
            rows = training.take(transform.admits(training.y))
            rest = transform.forward(rows.y) - loan.pattern(rows.x[:, rows.time_input])
            y_mean, y_scale = UNCHANGED.standard(rest[~wild(rest)])
            if y_scale > 0:
                found[name] = replace(view, scaling=replace(view.scaling, y_mean=y_mean, y_scale=y_scale))
    return found


def observations_under(
    views: Mapping[str, View], training: Dataset, target: Target, loan: Loan | None
) -> dict[str, Observations]:
    if any(view.likelihood not in (GAUSSIAN, Circular.name) for view in views.values()):
        target = replace(
            target, resolution=1.0 if are_counts(training.y) else float(np.diff(np.unique(training.y)).min())
        )
    return {
        name: Observations(view.scaling, type(TRANSFORMS[name])(*view.constants), target, view.likelihood, loan)
        for name, view in views.items()
    }


def _choices(training: Dataset, target: Target, assumed: Assumptions) -> list[tuple[str, Transform]]:
    y = training.y[~(wild(training.y) & (training.y < 0))] if target.has_outliers else training.y
    if assumed.likelihood not in (AUTO, GAUSSIAN, HEAVY_TAILED, CHANGING):
        return [(assumed.likelihood, LIKELIHOODS[assumed.likelihood].transform_for(y))]
    is_free = assumed.transform == AUTO
    tried: Iterable[type[Likelihood]] = (
        LIKELIHOODS.values() if is_free else [Circular] * (assumed.transform == Bounded.name)
    )
    if assumed.counts and not is_free and training.errors is None:
        tried = [Counts]
    if assumed.counts is None and target.high == 1:
        tried = [kind for kind in tried if kind is not Counts]  # cut off at 1, a count would have too low a mean
    kinds = [
        kind
        for kind in (tried if assumed.likelihood == AUTO else ())
        if (assumed.counts if kind is Counts and assumed.counts is not None else kind.suits(y))
    ]
    others = [(kind.name, kind.transform_for(y)) for kind in kinds]
    if assumed.transform == LOGARITHM.name:
        LOGARITHM.applied(training)
        return [(GAUSSIAN, LOGARITHM), *others]
    if assumed.transform == Bounded.name:
        return [(GAUSSIAN, _within(training.y, assumed.bounds or (None, None))), *others]
    takes_logs = is_free and np.mean(training.y <= 0) <= MOST_REFUSED * (target.has_outliers and not others)
    return [(GAUSSIAN, UNCHANGED), *others, *[(GAUSSIAN, LOGARITHM)] * bool(takes_logs)]


def _within(y: Floats, bounds: Bounds) -> Bounded:
    """A row on a bound would be infinitely far out, so the transform reaches a little past it."""
    low, high = limits_of(bounds)
    is_crowded = min(y.min() - low, high - y.max()) < _MARGIN * np.ptp(y)
    margin = float(np.ptp(y)) * (_MARGIN if is_crowded else _MARGIN / 10)
    return Bounded(low - margin, high + margin)
