"""The order of `auto`'s opening on a long series, where later models start from the values of earlier ones."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from boems_core.gp.fitting.problem import Problem
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.kernels.definitions import MONTH_DAYS
from boems_core.kernels.expand import identity
from boems_core.kernels.tree import Base, Kernel, add, is_a, leaves, map_nodes, terms, walk
from boems_core.search.brief import Brief
from boems_core.search.genetic import novel
from boems_core.search.informed_starts import RIVAL, START
from boems_core.search.moves import WEAK
from boems_core.search.records import Evaluation, Proposal


def leading_transforms(brief: Brief) -> list[str]:
    """Those under which the first model is fitted from nothing: one for each likelihood."""
    problems = {name: brief.problem_under(name) for name in brief.transforms}
    normal = [name for name, problem in problems.items() if _likelihood(problem) == GAUSSIAN]
    likeliest = max(normal, key=lambda name: _naive_evidence(problems[name], brief.seasons), default=None)
    return [name for name in brief.transforms if name == likeliest or name not in normal]


def next_starts(starts: Sequence[Proposal], brief: Brief, history: Sequence[Evaluation]) -> list[Proposal]:
    """The first model under the other transforms, and then the rest. A rival that adds to another waits for it."""
    if others := _under_other_transforms(starts[0], brief, history):
        return others
    first = max(history[: len(brief.transforms)], key=lambda one: one.merit)
    later = list(starts[1:])
    if _has_idle_month(first):
        later = [_without_month(one) if one.origin.operator in (START, RIVAL) else one for one in later]
        lean = _without_month(first.child(first.tree, f"drop {MONTH_DAYS.name}"))
        later.append(replace(lean, transform=first.transform))
    left = novel(later, brief.grammar, {one.as_parent.key for one in history})
    rivals = [one for one in left if one.origin.operator == RIVAL and one.noise.scale is None]
    waiting = [one for one in rivals if any(_names(one.tree) > _names(other.tree) for other in rivals)]
    ready = takewhile(lambda one: one not in waiting, left)
    transform = max(history, key=lambda one: one.merit).transform
    donors = [one for one in history if one.fit and one.transform == transform]
    return [_heir(one, donors) if one in rivals and donors else one for one in ready]


def _under_other_transforms(first: Proposal, brief: Brief, history: Sequence[Evaluation]) -> list[Proposal]:
    tried = {one.transform for one in history}
    for donor in history:
        if donor.fit and _likelihood(brief.problem_under(donor.transform)) == GAUSSIAN:
            first = _after(replace(first, tree=donor.tree), donor)
    return [replace(first, transform=name) for name in brief.transforms if name not in tried]


def _likelihood(problem: Problem) -> str:
    return problem.observed.observations.likelihood if problem.observed else GAUSSIAN


def _naive_evidence(problem: Problem, seasons: Sequence[float]) -> float:
    """The log likelihood of the best forecast by differences alone, with Laplace errors, up to a constant."""
    y, lags = problem.rows.y, [round(period / problem.finest_step) for period in seasons]
    seasonal = [y[lag:] - y[:-lag] for lag in lags if 0 < lag < len(y) / 2]
    errors = [*map(np.diff, [y, *seasonal]), *seasonal]
    return float(problem.log_jacobian - len(y) * np.log(min(np.abs(one).mean() for one in errors) + 1e-12))


def _has_idle_month(first: Evaluation) -> bool:
    """The days of the month are dear, and in the `first` model without any sign of them. They stay if they showed."""
    information = zip(leaves(first.tree), first.fit.information if first.fit else (), strict=False)
    return any(leaf.definition is MONTH_DAYS and shown < WEAK for leaf, shown in information)


def _without_month(start: Proposal) -> Proposal:
    kept = [term for term in terms(start.tree) if not is_a(term, lambda kernel: kernel is MONTH_DAYS)]
    return replace(start, tree=add(kept))


def _heir(start: Proposal, donors: Sequence[Evaluation]) -> Proposal:
    """With the values of the model that has most of its terms."""
    donor = max(donors, key=lambda one: (len(_names(one.tree) & _names(start.tree)), one.merit))
    known: defaultdict[Hashable, list[Kernel]] = defaultdict(list)
    for term in terms(donor.tree):
        known[_outline(term)].append(term)
    tree = add(
        _with_values_of(term, alike.pop(0)) if (alike := known[_outline(term)]) else term for term in terms(start.tree)
    )
    return _after(replace(start, tree=tree), donor)


def _after(start: Proposal, donor: Evaluation) -> Proposal:
    return replace(start, noise=donor.as_parent.noise, parent=donor.tree)


def _names(tree: Kernel) -> set[str]:
    return set(map(identity, terms(tree)))


def _outline(term: Kernel) -> Hashable:
    """The same for products that differ only in how rough a drift is."""
    if isinstance(term, Base):
        return identity(term)
    return tuple(
        (path, node.dim if is_a(node, lambda kernel: kernel.is_drift) else identity(node))
        for path, node in walk(term)
        if not node.children
    )


def _with_values_of(term: Kernel, like: Kernel) -> Kernel:
    values = {path: dict(node.values) for path, node in walk(like) if isinstance(node, Base)}
    return map_nodes(
        term,
        lambda path, node: node.with_values(
            {one.name: values[path][one.name] for one in node.parameters if one.name in values.get(path, ())}
        ),
    )
