"""The surrogate of `auto`: what a move will gain over its parent, before and after its score test.

A gain counts as asinh(gain / unit), which is normal but for a floor, since a hopeless fit stops early. Its mean and the
log of its deviation are linear in the move's features, with weights from earlier searches (benchmarks/gain_prior.py).
A Gaussian process on the errors of that prior learns, within a search, which moves pay on these rows.
"""

import json
import math
from collections import Counter, deque
from collections.abc import Hashable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from scipy.special import erfcx

from boems_core.base.arrays import Floats, Indices
from boems_core.kernels.expand import expand, identity
from boems_core.kernels.tree import ChangePoint, Kernel, Parametrized
from boems_core.search.moves import Move, family_of

FLOOR = -2.5
UNTESTED, TESTED = 0, 1
_MOST_CASES = 100
_DOUBT = 0.2  # of the prior's own mean, as searches that it was not fitted to show
_WILDEST = 6  # deviations
_SAVED = 2.5  # in log evidence
_GROUPS = {
    "grow": ("add", "add inside", "add a copy", "add a pair", "add at a peak", "add a product", "add a change"),
    "multiply": ("multiply", "multiply all"),
    "swap": ("swap", "swap a drift", "swap several", "swap a wave", "let swing", "retune", "hold"),
    "split": ("split",),
    "limit": ("limit",),
    "pause": ("pause",),
    "drop": ("prune", "drop a term", "drop a factor", "drop a side", "drop an input"),
}
_GROUP_OF = {kind: group for group, kinds in _GROUPS.items() for kind in kinds}

Features = dict[str, float]


@cache
def prior() -> dict[str, Any]:
    """`weights` by feature: of the mean and the log deviation, untested and then tested. `shares` by stage and tag."""
    stored: dict[str, Any] = json.loads((files(__package__) / "gain_prior.json").read_text())
    return stored


def weighed(features: Mapping[str, float]) -> Floats:
    """(2, 2): what these features add, by stage, to the mean and to the log deviation."""
    weights = prior()["weights"]
    known = [name for name in features if name in weights]
    table = np.array([weights[name] for name in known]).reshape(-1, 4)
    return (np.array([features[name] for name in known]) @ table).reshape(2, 2)


def features_of(move: Move, best_hint: float, data: str, unit: float) -> Features:
    """`best_hint` is the highest among the parent's moves. `data` says how much of which rows the scan has seen."""
    group = _GROUP_OF.get(move.kind, "regroup")
    found = {"all": 1.0, data: 1.0, f"kind {move.kind}": 1.0, f"{group}, {data}": 1.0}
    found[f"{group}, unit"] = found[f"kind {move.kind}, unit"] = min(math.log(unit / 2), 2.5) / 2
    for role, leaf in (("new", move.new), ("old", move.old)):
        if leaf:
            found[f"{group}, {role} {family_of(leaf)}"] = 1.0
    if move.new and move.new.definition.is_drift:
        found[f"{group}, new roughness"] = (
            1.0 if move.new.definition.many_scales else 1 / move.new.definition.smoothness
        )
    if move.hint is not None:
        hint = math.asinh(move.hint / 2)
        found[f"{group}, hint"] = found[f"{data}, hint"] = min(hint, 4.0)
        found[f"{group}, clear hint"] = min(max(hint, 0.0), 4.0)
        found["lesser hint"] = min(math.asinh(best_hint / 2) - hint, 3.0) if hint > 0 else 0.0
    if move.information is not None:
        found[f"{group}, information"] = min(max(math.log(move.information + 1e-3), -3.0), 3.0) / 2
        # A part that goes saves its price, and loses about as much as the rows say of it.
        found[f"{group}, saving"] = max(math.asinh((_SAVED - move.information) / unit), -4.0)
    return found


def parent_features(behind: float, size: int) -> Features:
    """`behind` the best model, in units."""
    return {"parent behind": math.asinh(behind), "parent size": math.log(size / 4)}


def tested_features(kind: str, promised: float, reached: float) -> Features:
    """From the score test's two gains, in units."""
    promised, reached = (max(math.asinh(gain), -6.0) for gain in (promised, reached))
    group, more = _GROUP_OF.get(kind, "regroup"), max(promised - reached, 0.0)
    found = {"test": reached, f"test, {group}": reached, "test, more": more, f"test, more, {group}": more}
    return found | {"test, above 0": max(reached, 0.0), "test, below -1": min(reached + 1, 0.0)}


def tags_of(move: Move) -> tuple[Hashable, ...]:
    """Moves that share one of these fare alike, the more so if their parents are alike."""
    group, family = _GROUP_OF.get(move.kind, "regroup"), move.new and (family_of(move.new), move.new.dim)
    exact = (move.kind, move.place, move.words, move.new)
    return ((), move.kind, (group, family), (move.kind, move.place, family), exact)


def likeness(first: Kernel, second: Kernel) -> float:
    """From 0 to 1: the share of their products that two trees have in common, with all drifts taken for one."""
    one, other = _products(first), _products(second)
    return (one & other).total() / (one | other).total()


@lru_cache(maxsize=500)
def _products(tree: Kernel) -> Counter[str]:
    def name(factor: Parametrized) -> str:
        if isinstance(factor, ChangePoint):
            return str([sorted(_products(side)) for side in factor.children])
        return f"drift {factor.dim}" if factor.definition.is_drift else identity(factor)

    return Counter("*".join(sorted(map(name, term))) for term in expand(tree))


def deviations(priors: Floats) -> Floats:
    return np.hypot(np.exp(np.minimum(priors[..., 1], 0.7)), _DOUBT)


def errors_of(outcomes: Floats, priors: Floats) -> Floats:
    """Standardized. Of an outcome below the floor, the mean of all that would be."""
    errors = (np.maximum(outcomes, FLOOR) - priors[..., 0]) / deviations(priors)
    errors = np.where(outcomes > FLOOR, errors, -math.sqrt(2 / math.pi) / erfcx(-errors / math.sqrt(2)))
    return np.clip(errors, -_WILDEST, _WILDEST)


def covariances(tags: Indices, others: Indices, alike: Floats, shares: Floats) -> Floats:
    """Between the errors of two lists of moves, whose parents are so `alike`. A tag has a share, and one times that."""
    total = np.zeros(alike.shape)
    for tag, (anywhere, nearby) in enumerate(shares):
        total += (tags[:, None, tag] == others[:, tag]) * (anywhere + nearby * alike)
    return total


class _Case(NamedTuple):
    tags: Indices
    parent: Kernel
    error: float


class GainSurrogate:
    def __init__(self, learns: bool = True) -> None:
        self._codes: dict[Hashable, int] = {}
        self._cases = [deque[_Case](maxlen=_MOST_CASES * learns) for _ in (UNTESTED, TESTED)]
        self._alike: dict[tuple[int, int], float] = {}
        self._parents: dict[int, Kernel] = {}

    def coded(self, move: Move) -> list[int]:
        """Its tags, as numbers."""
        return [self._codes.setdefault(tag, len(self._codes)) for tag in tags_of(move)]

    def learn(self, tags: Indices, parent: Kernel, priors: Floats, stage: int, outcome: float) -> None:
        """From a move's mean and log deviation at this stage, and its gain's asinh."""
        self._cases[stage].append(_Case(tags, parent, float(errors_of(np.array(outcome), priors))))

    def predict(self, tags: Indices, parent: Kernel, priors: Floats, stage: int) -> tuple[Floats, Floats]:
        """The mean and deviation for moves of one parent, from their (m, 2) `priors` at this stage."""
        means, spreads = priors[:, 0], deviations(priors)
        if not (cases := self._cases[stage]) or not len(tags):
            return means, spreads
        shares, known = np.array(prior()["shares"][stage]), np.array([case.tags for case in cases])
        parents = {id(one): one for one in (parent, *(case.parent for case in cases))}
        alike = np.array([[self._likeness(one, other) for one in parents.values()] for other in parents.values()])
        order = {key: place for place, key in enumerate(parents)}
        places = [order[id(case.parent)] for case in cases]
        among = covariances(known, known, alike[np.ix_(places, places)], shares)
        np.fill_diagonal(among, 1.0)
        cross = covariances(tags, known, np.broadcast_to(alike[0, places], (len(tags), len(cases))), shares)
        weights = cross @ np.linalg.inv(among)
        shift, explained = weights @ [case.error for case in cases], (weights * cross).sum(axis=1)
        return means + spreads * shift, spreads * np.sqrt(1 - explained)

    def _likeness(self, first: Kernel, second: Kernel) -> float:
        if (key := (id(first), id(second))) not in self._alike:
            self._parents |= {id(first): first, id(second): second}  # kept, so that no other tree gets their id
            self._alike[key] = self._alike[key[::-1]] = likeness(first, second)
        return self._alike[key]
