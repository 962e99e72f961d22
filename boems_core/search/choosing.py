"""Which moves of the leading models to test, and which to fit next: those that promise most for their cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.acquisition import log_expected_improvement
from boems_core.gp.fitting.problem import sites_of, solver_of
from boems_core.gp.fitting.task import Fit
from boems_core.gp.solvers.terms import has_fixed_rank
from boems_core.kernels.tree import Kernel, size
from boems_core.search.brief import Brief
from boems_core.search.gains import (
    TESTED,
    UNTESTED,
    GainSurrogate,
    features_of,
    likeness,
    parent_features,
    tested_features,
    weighed,
)
from boems_core.search.genetic import novel
from boems_core.search.jumps import jumps_of
from boems_core.search.moves import WEAK, Move, Moves
from boems_core.search.options import Family, Option
from boems_core.search.records import Candidate, Evaluation, Proposal
from boems_core.search.scan import Scan
from boems_core.search.score_test import score_test
from boems_core.search.shapes import Shapes

_PARENTS = 4
_MOST_RUNNERS_UP = 60
# Against how far a runner-up is behind, these weigh its likeness to earlier parents, and its size.
_FOR_LIKENESS, _FOR_SIZE = 3.0, 0.5
_RIVALS = 6
_UNIT, _ROWS_OF_UNIT = 2.0, 250  # in log evidence. On more rows, what is worth a fit grows with them.
_WORTH_A_REFIT = 3.0  # in log evidence
# Expected improvements, in units. Below this one, other parents get a turn.
_SOME_HOPE = 0.35
_SLIGHT = 0.25  # in units: a gain that does not put off the end
_FOR_COLUMNS = 4  # how much dearer a long series' model is if a cycle or a drift in it grows or changes


class _Pace(NamedTuple):
    """The dearer a round, the fewer its tests and the sooner a search without a budget ends."""

    tests: tuple[int, int]
    """The moves that are tested in a round: first if it has a new parent, and then in any case."""
    little_hope: float
    """The expected improvement, in units, for which no further fit is worth the wait."""
    patience: int
    """The rounds with so little hope before the end."""


_ON_FEW_ROWS, _ON_MORE_ROWS = _Pace((10, 6), 0.1, 4), _Pace((4, 2), 0.15, 1)
_ON_LONG_DATA = _Pace((0, 0), 0.6, 1)  # a test would cost a third of a fit, which it does not earn back


class Chooser:
    """`outlook` is the highest expected improvement at the last choice, in units."""

    def __init__(self, brief: Brief, structure_prior: Callable[[Kernel], float]) -> None:
        self._brief, self._structure_prior, self._rows = brief, structure_prior, brief.problem.size
        self._unit = _UNIT * max(1.0, self._rows / _ROWS_OF_UNIT)
        scoring = brief.problem.scoring
        self._pace = _ON_FEW_ROWS if self._rows <= _ROWS_OF_UNIT else _ON_MORE_ROWS
        self._pace = _ON_LONG_DATA if scoring.leaves_out or scoring.is_in_blocks else self._pace
        self._tests = self._pace.tests if self._uses("score test") else (0, 0)
        self._surrogate = GainSurrogate(learns=self._uses("learning"))
        self._families: list[Family] = []
        self._listed: dict[int, Kernel] = {}
        self._merits: dict[str, float] = {}
        self._pending: dict[str, tuple[Option, Floats]] = {}
        self._needed: set[tuple[str, str]] = set()
        self._hopeless_rounds, self._not_urgent = 0, set[str]()
        self._best: Evaluation | None = None
        self.outlook = math.inf

    def _uses(self, ingredient: str) -> bool:
        return ingredient not in self._brief.without

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes(self._brief)

    def _in_units(self, merit: float) -> float:
        return merit * self._rows / self._unit

    def tell(self, evaluation: Evaluation) -> None:
        key = evaluation.as_parent.key
        self._merits[key] = max(evaluation.merit, self._merits.get(key, -math.inf))
        if pending := self._pending.pop(key, None):
            (option, priors), parent = pending, pending[0].family.parent
            outcome = math.asinh(self._in_units(evaluation.merit - parent.merit))
            stage = TESTED if option.is_tested else UNTESTED
            self._surrogate.learn(option.family.tags[option.place], parent.tree, priors[stage], stage, outcome)
            self._not_urgent |= {option.move.kind} if option.move.is_urgent and outcome <= 0 else set()
            self._needed |= {(option.move.kind, option.move.place)} if outcome < -1 else set()

    def is_last(self, evaluation: Evaluation, best: Evaluation) -> bool:
        """Whether it ends a batch that was chosen with little hope, and brought nothing. `best` is that before it."""
        is_hopeless = self._hopeless_rounds >= self._pace.patience and list(self._pending) == [evaluation.as_parent.key]
        return is_hopeless and not self._is_news(evaluation if evaluation.merit > best.merit else best)

    def _is_news(self, best: Evaluation) -> bool:
        """Whether the best model is now clearly better than at the last choice, or shorter."""
        if (before := self._best) is None:
            return True
        return self._in_units(best.merit - before.merit) > _SLIGHT or size(best.tree) < size(before.tree)

    def urgent(self, best: Evaluation) -> list[Proposal]:
        """What the rows plainly ask for. Other models would soon bend to it."""
        moves = [move for move in self._jumps(best.fit) if move.is_urgent] if best.fit else []
        return [proposal for move in moves if (proposal := self._proposal(best, move))]

    def choose(self, ranked: Sequence[Evaluation], count: int, rng: np.random.Generator) -> list[Proposal]:
        """Up to `count` moves of different kinds. `ranked` has the fitted models, the best first."""
        best, self._pending = ranked[0], {}
        self._families = [family for family in self._families if family.parent.transform == best.transform]
        self._hopeless_rounds, self._best = self._hopeless_rounds * (not self._is_news(best)), best
        is_new = self._list_a_parent(ranked)
        for count_of_tests in self._tests[not is_new :]:
            for option in self._leading(best, rng, UNTESTED, count_of_tests):
                self._test(option, best)
        options = self._leading(best, rng, TESTED, 2 * _RIVALS) if any(self._tests) else []
        options += self._leading(best, rng, UNTESTED, 2 * _RIVALS) if len(options) < count else []
        if self._uses("surrogate"):
            options.sort(key=lambda option: math.log(self._cost(option.tree)) - option.log_improvement)
        self.outlook = max((self._hope(option, best) for option in options), default=0.0)
        back = self._step_back(best) if self.outlook < max(_SOME_HOPE, self._pace.little_hope) else []
        may_spare = any(self._may_spare(option.move) for option in back)
        is_hopeless = self.outlook < self._pace.little_hope
        self._hopeless_rounds = (self._hopeless_rounds + 1) * (is_hopeless and not may_spare)
        options = [*back, *options] if may_spare else [*options[:1], *back, *options[1:]]
        count = 1 if may_spare and is_hopeless and not any(self._tests) else count  # nothing else is worth its wait
        chosen: dict[str, Option] = {}
        for option in [*self._urgent_options(best), *options]:
            key = option.family.proposals[option.place].key
            if len(chosen) < count and all(option.move.kind != one.move.kind for one in chosen.values()):
                chosen.setdefault(key, option)
        for key, option in chosen.items():
            option.family.is_open[option.place] = False
            self._pending[key] = option, self._priors(option.family, best)[option.place]
        return [self._explained(option, options, best) for option in chosen.values()]

    def _hope(self, option: Option, best: Evaluation) -> float:
        """Its expected improvement, less if it is dearer than the best model. Or else what its test promises."""
        if self._uses("surrogate"):
            return math.exp(option.log_improvement) * min(self._cost(best.tree) / self._cost(option.tree), 1.0)
        return option.log_improvement if option.is_tested else math.inf

    def _list_a_parent(self, ranked: Sequence[Evaluation]) -> bool:
        """The best model if it is new. Once its moves hold little hope, a good small one unlike those so far."""
        best = ranked[0]
        parent: Evaluation | None = best
        if best.index in self._listed and any(family.parent is best for family in self._families):
            fresh = [e for e in ranked if e.index not in self._listed and e.transform == best.transform]
            due = fresh[:_MOST_RUNNERS_UP] if self.outlook < _SOME_HOPE else []
            parent = min(due, key=lambda one: self._dullness(one, best), default=None)
        if parent is None or parent.fit is None:
            return False
        self._listed[parent.index] = parent.tree
        others = [one.tree for one in ranked[: 2 * _PARENTS] if one is not parent]
        moves, data = list(self._moves(parent, parent.fit, others)), self._data
        best_hint = max((move.hint or 0.0 for move in moves), default=0.0)
        features = [features_of(move, best_hint, data, self._unit) for move in moves]
        tags, priors = np.array(list(map(self._surrogate.coded, moves))), np.array(list(map(weighed, features)))
        family = Family(
            parent, moves, best_hint, tags, priors, np.ones(len(moves), bool), np.full((len(moves), 2), np.nan), {}
        )
        kept = sorted(self._families, key=lambda one: -one.parent.merit)[: _PARENTS - 1]
        self._families = [*kept, family] if moves else kept
        return True

    def _dullness(self, one: Evaluation, best: Evaluation) -> float:
        alike = max(likeness(one.tree, other) for other in self._listed.values())
        return (
            math.asinh(self._in_units(best.merit - one.merit)) + _FOR_LIKENESS * alike**2 + _FOR_SIZE * size(one.tree)
        )

    def _step_back(self, best: Evaluation) -> list[Option]:
        """The best model without its weakest part yet untried, so that no search ends with a part that it can spare.

        On few rows any part will do: what grows there anew may be better, though no single move led to it.
        """
        for family in (one for one in self._families if one.parent is best):
            drops = [
                (not self._may_spare(move), move.information or 0.0, place)
                for place, move in enumerate(family.moves)
                if move.kind.startswith("drop") and (self._may_spare(move) or (move.old and self._shapes.is_whole))
            ]
            for *_, place in sorted(drops):
                is_open = family.is_open[place] and self._is_worth_trying(family, place, best)
                if is_open and family.proposals[place].key not in self._merits:
                    return [self._by_right(family, place)]
        return []

    def _may_spare(self, drop: Move) -> bool:
        """Whether the part is weak, and no model has yet been the worse for losing it."""
        return (drop.information or 0.0) < WEAK and (drop.kind, drop.place) not in self._needed

    @property
    def _data(self) -> str:
        kind = "table" if self._brief.problem.time_input is None else "series"
        return kind if self._shapes.is_whole else f"long {kind}"

    def _moves(self, parent: Evaluation, fit: Fit, others: list[Kernel]) -> Iterator[Move]:
        brief, shapes, moves = self._brief, self._shapes, None
        with suppress(NumericalError, np.linalg.LinAlgError), np.errstate(all="ignore"):
            if self._uses("guidance") and fit.noise.scale:
                rows = sites_of(brief.problem_under(parent.transform), fit.tree, fit.noise).rows
                moves = Moves(fit, brief, shapes, Scan(fit.tree, fit.noise.scale, rows, shapes, brief.priors))
        moves = moves or Moves(fit, brief, shapes, None)
        yield from chain(moves.growing(), moves.swapping(), moves.swapping_waves(), moves.changing())
        yield from self._jumps(fit)
        yield from moves.pausing() if self._uses("pauses") else ()
        yield from moves.pruning() if self._uses("pruning") else ()
        yield from moves.regrouping() if self._uses("reshaping") else ()
        yield from moves.crossing(others) if self._uses("evolution") else ()

    def _jumps(self, fit: Fit) -> Iterator[Move]:
        yield from jumps_of(fit, self._brief) if self._uses("jumps") else ()

    def _priors(self, family: Family, best: Evaluation) -> Floats:
        behind = self._in_units(best.merit - family.parent.merit)
        return family.priors + weighed(parent_features(behind, size(family.parent.tree)))

    def _leading(self, best: Evaluation, rng: np.random.Generator, stage: int, count: int) -> list[Option]:
        """The open moves at this stage that promise most, each with a model that the grammar admits."""
        rated: list[tuple[Family, np.ndarray, Floats, Floats, Floats]] = []
        for family in self._families if count else ():
            places = np.flatnonzero(family.is_open & (np.isnan(family.promises) == (stage == UNTESTED)))
            behind, priors = self._in_units(best.merit - family.parent.merit), self._priors(family, best)[places, stage]
            if self._uses("surrogate"):
                means, deviations = self._surrogate.predict(family.tags[places], family.parent.tree, priors, stage)
                worths = log_expected_improvement(means, deviations, math.asinh(behind))
            else:
                means = deviations = np.zeros(len(places))
                worths = family.promises[places] - behind if stage == TESTED else rng.random(len(places))
            rated.append((family, places, means, deviations, worths))
        owners = [(one, i) for one in rated for i in range(len(one[1]))]
        found: list[Option] = []
        for rank in np.argsort(-np.concatenate([np.empty(0), *(one[4] for one in rated)]), kind="stable"):
            (family, places, *numbers), i = owners[rank]
            if self._is_worth_trying(family, int(places[i]), best):
                found.append(Option(family, int(places[i]), *(float(one[i]) for one in numbers)))
            if len(found) == count:
                break
        return found

    def _is_worth_trying(self, family: Family, place: int, best: Evaluation) -> bool:
        """A model that was fitted already is tried again only if a test says that it missed its peak."""
        proposal = family.proposals.get(place) or self._proposal(family.parent, family.moves[place])
        if proposal and (known := self._merits.get(proposal.key)) is not None:
            promise, needed = family.tests[place, 1], known + _WORTH_A_REFIT / self._rows - family.parent.merit
            is_retuned = family.moves[place].kind == "retune"
            may_gain = any(self._tests) and family.parent is best and (needed < 0 or is_retuned)
            proposal = proposal if may_gain and not promise < max(self._in_units(needed), 0.0) else None
        if proposal:
            family.proposals[place] = proposal
        family.is_open[place] = proposal is not None
        return proposal is not None

    def _proposal(self, parent: Evaluation, move: Move) -> Proposal | None:
        if (tree := move.make()) is None:
            return None
        child = parent.child(tree, move.words)
        return next(iter(novel([replace(child, noise=move.noise or child.noise)], self._brief.grammar)), None)

    def _urgent_options(self, best: Evaluation) -> Iterator[Option]:
        """Of the kinds that have not failed yet."""
        for family in self._families:
            for place, move in enumerate(family.moves if family.parent is best else ()):
                is_urgent = move.is_urgent and move.kind not in self._not_urgent
                is_open = is_urgent and family.is_open[place] and self._is_worth_trying(family, place, best)
                if is_open and family.proposals[place].key not in self._merits:
                    yield self._by_right(family, place)

    def _by_right(self, family: Family, place: int) -> Option:
        """A move of the best model that is fitted whatever the surrogate expects, which is recorded all the same."""
        if not self._uses("surrogate"):
            return Option(family, place, 0.0, 0.0, -math.inf)
        stage, parent = UNTESTED if np.isnan(family.promises[place]) else TESTED, family.parent
        priors = self._priors(family, parent)[[place], stage]
        means, deviations = self._surrogate.predict(family.tags[[place]], parent.tree, priors, stage)
        worths = log_expected_improvement(means, deviations, 0.0)
        return Option(family, place, float(means[0]), float(deviations[0]), float(worths[0]))

    def _test(self, option: Option, best: Evaluation) -> None:
        family, place = option.family, option.place
        proposal, parent = family.proposals[place], family.parent
        scores = score_test(proposal, self._brief.problem_under(parent.transform), self._brief.priors)
        start = (
            (parent.fit.laplace if parent.fit else 0.0) + parent.structure_prior - self._structure_prior(proposal.tree)
        )
        family.tests[place] = [self._in_units(score - start) for score in scores]
        family.priors[place] += weighed(tested_features(option.move.kind, *family.tests[place]))
        untested, tested = self._priors(family, best)[place]
        self._surrogate.learn(family.tags[place], parent.tree, untested, UNTESTED, tested[0])

    def _cost(self, tree: Kernel) -> float:
        """In proportion to a fit's seconds, but never by the clock: a run must not depend on the machine."""
        time = self._brief.grammar.long_time
        cost = min(solver_of(self._brief.problem).cost(tree), 1e3) * (size(tree) + 8)
        return cost if time is None or has_fixed_rank(tree, time) else cost * _FOR_COLUMNS

    def _explained(self, chosen: Option, options: Sequence[Option], best: Evaluation) -> Proposal:
        """Its proposal, with a record of what was expected of it and of its first rivals."""
        proposal, scale = chosen.family.proposals[chosen.place], self._unit / self._rows
        candidates = []
        for option in (
            [chosen, *(one for one in options if one[:2] != chosen[:2])][:_RIVALS] if chosen.deviation else ()
        ):
            low, middle, high = (scale * math.sinh(option.mean + k * option.deviation) for k in (-1, 0, 1))
            tree, improvement = option.tree, scale * math.exp(option.log_improvement)
            candidates.append(Candidate(tree, option.family.parent.merit + middle, (high - low) / 2, improvement))
        return replace(proposal, origin=replace(proposal.origin, candidates=tuple(candidates)))
