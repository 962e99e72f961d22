"""How a search on more rows begins.

Scores on different rows can't be compared, so it keeps no evaluation of the earlier search. It opens with that one's
leading models, whose values need only a polish.
"""

from dataclasses import replace

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.data.matching import places_among, places_in
from boems_core.forecast.averaging import members_of, opening_seats
from boems_core.kernels.tree import Kernel, add, calendar_terms
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.search.informed_starts import RIVAL, START, informed_starts
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.result import SearchResult
from boems_core.search.setting_up import Lender, Measured, Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import CUSTOM

DEFAULT_FURTHER = 2
EARLIER = "earlier run"
_MOST_LEADERS = 3


def settings_for(earlier: SearchResult, longer: Dataset) -> SearchSettings:
    """The earlier ones, but for the budget."""
    settings = earlier.settings
    if settings.left_out:
        is_left_out = np.isin(places_in(earlier.dataset, longer.given_x, longer.y), settings.left_out)
        settings = replace(settings, left_out=tuple(np.flatnonzero(is_left_out).tolist()))
    if settings.strategy == CUSTOM:
        settings = replace(settings, strategy="boems")  # which has the same defaults
    # A table's rows would be drawn anew, from among those that the inherited models have seen.
    return replace(settings, seconds=None, holdout=settings.holdout if longer.is_series else 0.0)


def measured_again(earlier: SearchResult, longer: Dataset, settings: SearchSettings, lender: Lender | None) -> Measured:
    """Without a `lender`, a group that was saved on its own keeps what it was lent."""
    setup = Setup(longer, settings, lender=lender or (lambda _: earlier.setup.measured.loan))
    return replace(setup.measured, inherited=_inherited(earlier, setup))


def _inherited(earlier: SearchResult, setup: Setup) -> tuple[Proposal, ...]:
    """The informed start and its rivals come first, as in any search, because a forecast gives them a share."""
    members = [member.evaluation for member in members_of(earlier)]
    starts, *seats = opening_seats(earlier.evaluations)
    rivals = [e for seat in seats for e in seat]
    leaders = [e for e in (earlier.best_evaluation, *members) if e not in (*starts, *rivals)]
    proposals = [
        _heir(e, earlier, setup, START) for e in starts if e in members or e is max(starts, key=lambda one: one.merit)
    ]
    proposals += [_heir(e, earlier, setup, RIVAL) for e in rivals]
    if starts and (_seasons(setup) != _seasons(earlier.setup) or not rivals) and setup.seen.is_series:
        first, *others = informed_starts(setup.brief)
        if len(setup.seen.seasons) != len(earlier.setup.seen.seasons):  # the rows now span a longer season twice
            proposals = [replace(first, transform=name) for name in setup.transforms]
            leaders = [earlier.best_evaluation, *members]
        kept = max(setup.transforms, key=lambda name: name == earlier.best_evaluation.transform)
        proposals += [replace(one, transform=kept) for one in others if one.origin.operator == RIVAL]
    proposals += [
        _heir(e, earlier, setup, EARLIER) for e in list({e.index: e for e in leaders}.values())[:_MOST_LEADERS]
    ]
    distinct: dict[tuple[str, str | None], Proposal] = {}
    for proposal in proposals:
        distinct.setdefault((proposal.key, proposal.transform), proposal)
    return tuple(distinct.values())


def _seasons(setup: Setup) -> tuple[tuple[float, ...], ...]:
    return setup.seen.seasons, setup.seen.young_seasons


def _heir(evaluation: Evaluation, earlier: SearchResult, setup: Setup, operator: str) -> Proposal:
    assert evaluation.fit
    is_kept = evaluation.transform in setup.transforms  # logs are not, once a row is 0
    transform = evaluation.transform if is_kept else setup.transforms[0]
    before, now = earlier.setup.observations(evaluation.transform).scaling, setup.observations(transform).scaling
    tree = to_standard_units(
        to_user_units(evaluation.tree, before if is_kept else replace(before, y_scale=now.y_scale)), now
    )
    whole = _with_calendar(tree, setup) if setup.settings.events != earlier.settings.events else tree
    if not is_kept or whole != tree:
        return Proposal(whole, Origin(operator), transform=transform)
    noise, old = evaluation.fit.noise.times((before.y_scale / now.y_scale) ** 2), earlier.setup
    outliers = old.training.take(old.scoring.rows[list(noise.outliers)])
    noise = replace(noise, outliers=places_among(setup.training.take(setup.scoring.rows), outliers))
    return Proposal(whole, Origin(operator), noise, transform=transform)


def _with_calendar(tree: Kernel, setup: Setup) -> Kernel:
    named = {term.name for term in calendar_terms(tree)}
    lacking = [term for term in setup.brief.grammar.keeps if term.name not in named]
    return add([tree, *lacking]) if lacking else tree
