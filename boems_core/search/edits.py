"""Changes to a fitted model that its residuals, or experience, suggest."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeGuard

import numpy as np

from boems_core.gp.fitting.task import Fit
from boems_core.kernels.tree import (
    Base,
    ChangePoint,
    Kernel,
    Product,
    add,
    base,
    calendar_terms,
    factors,
    has,
    is_a,
    leaves,
    multiply,
    node_at,
    replace,
    structure,
    terms,
    walk,
)
from boems_core.search.brief import Brief
from boems_core.search.grammar import Grammar
from boems_core.search.palette import drifts_by_roughness, season
from boems_core.search.records import Evaluation, Proposal

# White noise seldom has a peak this much higher than its typical highest.
_CLEAR_CYCLE = 1.5
_LEADING_INPUTS = 4
# Rows come in bunches if some gaps are this much shorter than even spacing over a standardized span.
_BUNCHED = 0.05
_EVEN_SPAN = 3.5
DETAIL, SECOND_PRODUCT = "add detail between close rows", "add a product of all"

Suggestion = tuple[str, float, Kernel]
"""What the change is, how promising it is (about 1 for an ordinary one), and its result."""


class Edit(NamedTuple):
    kind: str
    weight: float
    proposal: Proposal


def as_edits(evaluation: Evaluation, suggestions: Iterator[Suggestion]) -> list[Edit]:
    return [Edit(kind, weight, evaluation.as_parent.child(tree, kind)) for kind, weight, tree in suggestions]


def edits_of(evaluation: Evaluation, brief: Brief) -> list[Edit]:
    fit, time = evaluation.fit, brief.problem.time_input
    if fit is None:
        return []
    if time is None:
        return as_edits(evaluation, _table_edits(fit, brief))
    groups = (_cycles(fit, brief, time), _shapes(fit.tree, brief, time), _changes(fit.tree, brief.grammar, time))
    return [edit for group in (*groups, _of_inputs(fit.tree, brief, time)) for edit in as_edits(evaluation, group)]


def _swapped(leaf: Base, new: Base) -> Base:
    """Another kernel in the leaf's place, with the values that mean the same in both."""
    return new.with_values({p.name: leaf[p.name] for p in new.parameters if p in leaf.parameters})


def _is_plain(node: Kernel) -> TypeGuard[Base]:
    return is_a(node, lambda kernel: kernel.is_drift or kernel.is_line)


def _own_terms(tree: Kernel) -> list[tuple[int, Kernel]]:
    """Each term with its position, the calendar's aside. A lone term is the whole, which has edits of its own."""
    own = [(i, term) for i, term in enumerate(terms(tree)) if not is_a(term, lambda kernel: kernel.is_calendar)]
    return own if len(own) > 1 else []


def has_cycle(tree: Kernel) -> bool:
    return has(tree, lambda kernel: kernel.is_cycle)


def _cycles(fit: Fit, brief: Brief, time: int) -> Iterator[Suggestion]:
    offered, tree = brief.grammar.on(time), fit.tree
    if not offered.cycles:
        return
    cycles = [(path, node) for path, node in walk(tree) if is_a(node, lambda kernel: kernel.is_cycle)]
    clear = fit.clues.period_strength > _CLEAR_CYCLE
    for cycle in offered.free_cycles:
        yield "add a cycle", 6.0 if clear else 0.5, tree + cycle
        yield "add a drifting cycle", 3.0 if clear else 0.6, tree + multiply([cycle, *offered.smooth[:1]])
    for period in brief.seasons:
        if all(abs(node["period"] / period - 1) > 0.03 for _, node in cycles):
            yield "add a season", 1.5, tree + season(offered.cycles[0], period)
    for path, node in cycles:
        for period in brief.seasons:
            if not node.held and abs(node["period"] / period - 1) < 0.03:
                yield "hold the period", 8.0, replace(tree, path, season(node, period))
            elif node.held and period > 1.5 * node["period"]:
                yield "nest two seasons", 2.0, replace(tree, path, node * season(offered.cycles[0], period))
        for other in offered.cycles:
            if other.name != node.name:
                swapped = _swapped(node, other).with_values({"period": node["period"]}, hold="period" in node.held)
                yield f"make a cycle {other.name}", 3.0, replace(tree, path, swapped)
        for line in offered.lines[:1]:
            yield "let the cycle grow", 1.5, replace(tree, path, node * line)
        if not isinstance(node_at(tree, path[:-1]), Product):
            # The extremes of smoothness. Those between are a later edit away.
            for drift in (one for one in offered.rough if not 1 < one.definition.smoothness < math.inf):
                weight = 1.5 if drift.definition.is_gaussian else 0.7
                yield f"let the cycle drift by {drift.name}", weight, replace(tree, path, node * drift)


def _shapes(tree: Kernel, brief: Brief, time: int) -> Iterator[Suggestion]:
    grammar, offered = brief.grammar, brief.grammar.on(time)
    for path, node in walk(tree):
        if _is_plain(node) and not node.held:
            role = "factor" if isinstance(node_at(tree, path[:-1]), Product) else "term"
            own = grammar.on(node.dim or 0)
            for new in (one for one in own.rough + own.lines if one.name != node.name):
                is_unlikely = 2 < new.definition.smoothness < math.inf or (new.definition.is_line and role == "term")
                yield f"make a {role} {new.name}", 0.4 if is_unlikely else 1.2, replace(tree, path, _swapped(node, new))
    several = _own_terms(tree)
    # The target is centred, so a model of lines and their products needs a level. Other terms may stand in.
    for level in offered.levels[:1]:
        for position, term in several:
            if is_a(term, lambda kernel: not kernel.is_level):
                yield f"make a term {level.name}", 1.0, replace(tree, (position,), level)
        if all(has(term, lambda kernel: kernel.is_line or kernel.is_calendar) for term in terms(tree)):
            yield f"add {level.name}", 3.0, tree + level
    step = brief.problem.finest_step
    if step < _BUNCHED * _EVEN_SPAN / brief.problem.size:
        for detail in sorted(offered.rough, key=lambda one: not one.definition.many_scales)[:1]:
            yield DETAIL, 4.0, tree + detail.with_values({"lengthscale": 2 * step})
    for term in grammar.calendar:
        yield f"add {term.name}", 1.0, add([term, tree])
    for new in grammar.bases:
        kind = new.definition
        if new.dim is not None and not kind.is_cycle:
            present = any(
                isinstance(term, Base) and (term.name, term.dim) == (new.name, new.dim) for term in terms(tree)
            )
            yield f"add {new.name}", 0.4 if present else 1.0, tree + new
        if kind.is_line or kind.is_gaussian or kind.is_category:
            yield f"multiply all by {new.name}", 0.6, tree * new
            for position, term in several:
                if not has_cycle(term) or new.dim != time:
                    yield f"multiply a term by {new.name}", 0.8, replace(tree, (position,), term * new)


def _of_inputs(tree: Kernel, brief: Brief, time: int) -> Iterator[Suggestion]:
    """A further input's effect may bend, and depend on a season or on the others."""
    grammar, used = brief.grammar, {}
    for path, node in walk(tree):
        if isinstance(node, Base) and node.dim is not None and node.dim != time:
            offered = grammar.on(node.dim)
            is_switch = len(np.unique(brief.problem.rows.x[:, node.dim])) <= 2
            used[node.dim] = (offered.categories + offered.smooth * (not is_switch) + [node])[0].without(["variance"])
            if node.definition.is_line and used[node.dim].name != node.name:
                yield f"bend the effect of input {node.dim}", 3.0, replace(tree, path, used[node.dim])
    for cycle, period in product(grammar.on(time).cycles[:1], brief.seasons):
        for dim, effect in used.items():
            yield f"let input {dim} depend on a season", 1.5, tree + season(cycle, period) * effect
    if len(used) > 1:
        yield SECOND_PRODUCT, 3.0, tree + structure(multiply(used.values()))


def _changes(tree: Kernel, grammar: Grammar, time: int) -> Iterator[Suggestion]:
    offered = grammar.on(time)
    if time not in grammar.changepoint_inputs:
        return

    def change(part: Kernel) -> Kernel:
        return ChangePoint((part, part), time)

    yield "change everything", 0.5, change(tree)
    for noise in offered.noises[:1]:
        yield "change the noise", 0.5, tree + change(noise)
    for level in offered.levels[:1]:
        yield "shift the level", 1.4, tree + change(level)
        if cycles := [term for term in terms(tree) if has_cycle(term)]:
            yield "keep only cycles and a shift", 0.7, add([*cycles, change(level), *calendar_terms(tree)])
    for position, term in _own_terms(tree):
        yield "change a term", 0.5, replace(tree, (position,), change(term))


def _table_edits(fit: Fit, brief: Brief) -> Iterator[Suggestion]:
    tree, offers = fit.tree, [brief.grammar.on(dim) for dim in range(brief.inputs)]
    all_leaves = [(path, node) for path, node in walk(tree) if isinstance(node, Base) and node.dim is not None]
    by_leaf = dict(zip(map(id, leaves(tree)), fit.information, strict=False))
    all_leaves.sort(key=lambda placed: -by_leaf.get(id(placed[1]), 0.0))
    used = list(dict.fromkeys(node.dim or 0 for _, node in all_leaves))
    smooth = {dim: kernel for dim, one in enumerate(offers) for kernel in (one.categories + one.smooth)[:1]}
    alone = {term.dim for term in terms(tree) if isinstance(term, Base)}

    def as_drift(node: Kernel, name: str) -> Kernel:
        if _is_plain(node) and (new := base(name, node.dim or 0)) in offers[node.dim or 0].rough:
            return _swapped(node, new)
        return node

    drifts = [kernel.name for kernel in drifts_by_roughness()]
    for name in drifts:
        yield f"make the single terms {name}", 1.5, add(as_drift(term, name) for term in terms(tree))
    for position, term in enumerate(terms(tree)):
        if isinstance(term, Product):
            path = (position,) if term is not tree else ()
            for name in drifts:
                changed = multiply(as_drift(factor, name) for factor in factors(term))
                yield f"make a product {name}", 1.5, replace(tree, path, changed)
            inside = {leaf.dim for leaf in leaves(term)}
            if missing := [kernel for dim, kernel in smooth.items() if dim not in inside]:
                yield "widen a product", 1.0, replace(tree, path, multiply([term, *missing]))
    if joint := [smooth[dim] for dim in sorted(used) if dim in smooth]:
        yield SECOND_PRODUCT, 2.5, tree + structure(multiply(joint))
    if singles := [kernel for dim, kernel in smooth.items() if dim not in alone]:
        yield "add single terms", 1.0, add([tree, *singles])
    leading = [smooth[dim] for dim in used[:_LEADING_INPUTS] if dim in smooth]
    for rank, first in enumerate(leading):
        for other_rank, second in enumerate(leading[:rank]):
            yield "add an interaction", 1.2 * 0.85 ** (rank + other_rank), tree + second * first
    for rank, (leaf_path, node) in enumerate(all_leaves[: 2 * _LEADING_INPUTS]):
        own = offers[node.dim or 0]
        for new in own.rough + own.lines + own.cycles:
            if new.name != node.name and not node.definition.is_category and not node.held:
                yield f"make one kernel {new.name}", 0.8 * 0.85**rank, replace(tree, leaf_path, _swapped(node, new))
