"""How a search on more rows begins.

Scores on different rows can't be compared, so it keeps no evaluation of the earlier search. It opens with that one's
leading models, whose values need only a polish.
"""

from dataclasses import replace

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.data.matching import NEW, equal_rows, places_in
from boems_core.forecast.averaging import informed_start, members_of
from boems_core.gp.likelihoods.interface import Noise
from boems_core.kernels.tree import Kernel, add, calendar_terms
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.search.basis import Basis
from boems_core.search.informed_starts import START, informed_starts
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.result import SearchResult
from boems_core.search.screening.findings import Screening
from boems_core.search.screening.screen import screen, screen_again
from boems_core.search.setting_up import Measured
from boems_core.search.settings import SearchSettings
from boems_core.search.split import split
from boems_core.search.strategies import CUSTOM

DEFAULT_FURTHER = 2
EARLIER = "earlier run"
_MOST_LEADERS = 4
# Past this share of new rows, the earlier model is no judge of them.
_MOST_NEW_SHARE = 0.3


def settings_for(earlier: SearchResult, longer: Dataset) -> SearchSettings:
    """The earlier ones, but for the budget."""
    settings = earlier.settings
    if settings.left_out:
        is_left_out = np.isin(places_in(earlier.dataset, longer.x, longer.y), settings.left_out)
        settings = replace(settings, left_out=tuple(np.flatnonzero(is_left_out).tolist()))
    if settings.strategy == CUSTOM:
        settings = replace(settings, strategy="boems")  # which has the same defaults
    # A table's rows would be drawn anew, from among those that the inherited models have seen.
    return replace(settings, seconds=None, holdout=settings.holdout if longer.is_series else 0.0)


def measured_again(earlier: SearchResult, longer: Dataset, settings: SearchSettings) -> Measured:
    seen = split(longer, settings).training
    screening = _screening(earlier, seen, settings) if settings.screens_rows else Screening.of_part_periods(seen)
    basis = Basis(seen, settings, screening.mask(len(seen)))
    scalings = {name: basis.observations(name).scaling for name in basis.transforms}
    return Measured(scalings, screening, basis.margin, _inherited(earlier, basis))


def _screening(earlier: SearchResult, seen: Dataset, settings: SearchSettings) -> Screening:
    old, found = earlier.setup.seen, earlier.setup.screening
    places = equal_rows(np.column_stack([seen.x, seen.y]), np.column_stack([old.x, old.y]))
    is_new = ~np.isin(np.arange(len(seen)), places)
    if is_new.mean() > _MOST_NEW_SHARE or settings.events != earlier.settings.events:
        return screen(seen, settings)
    asides = tuple(aside._replace(row=int(places[aside.row])) for aside in found.asides if places[aside.row] != NEW)
    return screen_again(seen, settings, replace(found, asides=asides), is_new, earlier.best)


def _inherited(earlier: SearchResult, basis: Basis) -> tuple[Proposal, ...]:
    """The informed start comes first, as in any search, because a forecast gives it a share."""
    members = [member.evaluation for member in members_of(earlier)]
    starts = informed_start(earlier.evaluations)
    leaders = [e for e in (earlier.best_evaluation, *members) if e not in starts]
    proposals = [
        _heir(e, earlier, basis, START) for e in starts if e in members or e is max(starts, key=lambda one: one.merit)
    ]
    if starts and len(basis.seen.seasons) != len(earlier.setup.seen.seasons):  # the rows now span a longer season
        proposals = [replace(informed_starts(basis.brief)[0], transform=name) for name in basis.transforms]
        leaders = [earlier.best_evaluation, *members]
    proposals += [
        _heir(e, earlier, basis, EARLIER) for e in list({e.index: e for e in leaders}.values())[:_MOST_LEADERS]
    ]
    distinct: dict[tuple[str, str | None], Proposal] = {}
    for proposal in proposals:
        distinct.setdefault((proposal.key, proposal.transform), proposal)
    return tuple(distinct.values())


def _heir(evaluation: Evaluation, earlier: SearchResult, basis: Basis, operator: str) -> Proposal:
    assert evaluation.fit
    is_kept = evaluation.transform in basis.transforms  # logs are not, once a row is 0
    transform = evaluation.transform if is_kept else basis.transforms[0]
    before, now = earlier.setup.observations(evaluation.transform).scaling, basis.observations(transform).scaling
    tree = to_standard_units(
        to_user_units(evaluation.tree, before if is_kept else replace(before, y_scale=now.y_scale)), now
    )
    whole = _with_calendar(tree, basis) if basis.settings.events != earlier.settings.events else tree
    noise = evaluation.fit.noise.times((before.y_scale / now.y_scale) ** 2) if is_kept and whole == tree else Noise()
    return Proposal(whole, Origin(operator), noise, transform=transform)


def _with_calendar(tree: Kernel, basis: Basis) -> Kernel:
    named = {term.name for term in calendar_terms(tree)}
    lacking = [term for term in basis.brief.grammar.keeps if term.name not in named]
    return add([tree, *lacking]) if lacking else tree
