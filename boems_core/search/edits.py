"""Changes to a fitted model that its residuals, or experience, suggest."""

from collections.abc import Iterator
from typing import NamedTuple

from boems_core.gp.fitting.task import Fit
from boems_core.kernels.tree import (
    Base,
    ChangePoint,
    Kernel,
    Product,
    add,
    base,
    contains,
    factors,
    leaves,
    multiply,
    node_at,
    replace,
    structure,
    terms,
    walk,
    with_children,
)
from boems_core.search.brief import Brief
from boems_core.search.grammar import Grammar
from boems_core.search.informed_starts import ROUGH, SMOOTH, first_of, season
from boems_core.search.records import Evaluation, Proposal

# White noise seldom has a peak this much higher than its typical highest.
_CLEAR_CYCLE = 1.5
_LEADING_INPUTS = 4
# Rows come in bunches if some gaps are this much shorter than even spacing over a standardized span.
_BUNCHED = 0.05
_EVEN_SPAN = 3.5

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
    return [edit for group in groups for edit in as_edits(evaluation, group)]


def _swapped(leaf: Base, name: str) -> Base:
    """Another kernel in the leaf's place, with the values that mean the same in both."""
    new = base(name, leaf.dim or 0)
    shared = [p.name for p in new.parameters if p in leaf.parameters]
    return new.with_values({name: leaf[name] for name in shared})


def _cycles(fit: Fit, brief: Brief, time: int) -> Iterator[Suggestion]:
    grammar, tree = brief.grammar, fit.tree
    if not grammar.has("PER", time):
        return
    drift = first_of(grammar, SMOOTH, time)
    cycles = [(path, node) for path, node in walk(tree) if isinstance(node, Base) and node.name == "PER"]
    if base("PER", time) in grammar.bases:
        clear = fit.clues.period_strength > _CLEAR_CYCLE
        yield "add a cycle", 6.0 if clear else 0.5, tree + base("PER", time)
        yield "add a drifting cycle", 3.0 if clear else 0.6, tree + multiply([base("PER", time), *drift])
    for period in brief.seasons:
        if all(abs(node["period"] / period - 1) > 0.03 for _, node in cycles):
            yield "add a season", 1.5, tree + season(period, time)
    for path, node in cycles:
        for period in brief.seasons:
            if not node.held and abs(node["period"] / period - 1) < 0.03:
                yield ("hold the period", 8.0, replace(tree, path, node.with_values({"period": period}, hold=True)))
            elif node.held and period > 1.5 * node["period"]:
                yield "nest two seasons", 2.0, replace(tree, path, node * season(period, time))
        for line in first_of(grammar, ["LIN"], time):
            yield "let the cycle grow", 1.5, replace(tree, path, node * line)
        if not isinstance(node_at(tree, path[:-1]), Product):
            for name in ("SE", "MAT12", "RQ"):
                for factor in first_of(grammar, [name], time):
                    yield (
                        f"let the cycle drift by {name}",
                        1.5 if name == "SE" else 0.7,
                        replace(tree, path, node * factor),
                    )


def _shapes(tree: Kernel, brief: Brief, time: int) -> Iterator[Suggestion]:
    grammar = brief.grammar
    for path, node in walk(tree):
        if isinstance(node, Base) and node.dim is not None and not node.held and node.name in (*ROUGH, "LIN"):
            role = "factor" if isinstance(node_at(tree, path[:-1]), Product) else "term"
            for name in (*ROUGH, "LIN"):
                if name != node.name and grammar.has(name, node.dim):
                    weight = 0.4 if name == "MAT52" or (name, role) == ("LIN", "term") else 1.2
                    yield f"make a {role} {name}", weight, replace(tree, path, _swapped(node, name))
    # The target is centred, so a model of lines and their products needs a level. Other terms may stand in.
    for level in first_of(grammar, ["C"], time):
        for position, term in enumerate(terms(tree) if len(terms(tree)) > 1 else ()):
            if isinstance(term, Base) and term.name != "C":
                yield "make a term C", 1.0, replace(tree, (position,), level)
        if all(contains(term, "LIN") for term in terms(tree)):
            yield "add C", 3.0, tree + level
    step = brief.problem.finest_step
    if step < _BUNCHED * _EVEN_SPAN / len(brief.problem.y):
        for detail in first_of(grammar, ("RQ", *ROUGH), time):
            yield "add detail between close rows", 4.0, tree + detail.with_values({"lengthscale": 2 * step})
    for new in grammar.bases:
        if new.name not in ("PER", "WN", "C"):
            present = any(
                isinstance(term, Base) and (term.name, term.dim) == (new.name, new.dim) for term in terms(tree)
            )
            yield f"add {new.name}", 0.4 if present else 1.0, tree + new
        if new.name in ("LIN", "SE", "CAT"):
            yield f"multiply all by {new.name}", 0.6, tree * new
            for position, term in enumerate(terms(tree) if len(terms(tree)) > 1 else ()):
                if not contains(term, "PER") or new.dim != time:
                    yield f"multiply a term by {new.name}", 0.8, replace(tree, (position,), term * new)


def _changes(tree: Kernel, grammar: Grammar, time: int) -> Iterator[Suggestion]:
    noise, level = first_of(grammar, ["WN"], time), first_of(grammar, ["C"], time)
    for line in first_of(grammar, ["LIN"], time) if noise else ():
        yield "let the noise grow", 0.9, tree + noise[0] * line
    if time not in grammar.changepoint_inputs:
        return

    def change(before: Kernel, after: Kernel) -> Kernel:
        return ChangePoint((before, after), time)

    yield "change everything", 0.5, change(tree, tree)
    if noise:
        yield "change the noise", 0.5, tree + change(noise[0], noise[0])
    if level:
        shift = change(level[0], level[0])
        yield "shift the level", 1.4, tree + shift
        if cycles := [term for term in terms(tree) if contains(term, "PER")]:
            yield "keep only cycles and a shift", 0.7, add([*cycles, shift])
    for position, term in enumerate(terms(tree) if len(terms(tree)) > 1 else ()):
        yield "change a term", 0.5, replace(tree, (position,), change(term, term))


def _table_edits(fit: Fit, brief: Brief) -> Iterator[Suggestion]:
    grammar, tree = brief.grammar, fit.tree
    all_leaves = [(path, node) for path, node in walk(tree) if isinstance(node, Base) and node.dim is not None]
    by_leaf = dict(zip(map(id, leaves(tree)), fit.information, strict=False))
    all_leaves.sort(key=lambda placed: -by_leaf.get(id(placed[1]), 0.0))
    used = list(dict.fromkeys(node.dim or 0 for _, node in all_leaves))
    smooth = {
        dim: kernel for dim in range(brief.problem.x.shape[1]) for kernel in first_of(grammar, ("CAT", *SMOOTH), dim)
    }
    alone = {term.dim for term in terms(tree) if isinstance(term, Base)}

    def with_all(nodes: tuple[Kernel, ...], name: str) -> list[Kernel]:
        return [
            _swapped(n, name) if isinstance(n, Base) and n.name in (*ROUGH, "LIN") and grammar.has(name, n.dim) else n
            for n in nodes
        ]

    for name in ROUGH:
        yield f"make the single terms {name}", 1.5, add(with_all(terms(tree), name))
    for position, term in enumerate(terms(tree)):
        if isinstance(term, Product):
            path = (position,) if term is not tree else ()
            for name in ROUGH:
                yield (
                    f"make a product {name}",
                    1.5,
                    replace(tree, path, with_children(term, with_all(factors(term), name))),
                )
            inside = {leaf.dim for leaf in leaves(term)}
            if missing := [kernel for dim, kernel in smooth.items() if dim not in inside]:
                yield "widen a product", 1.0, replace(tree, path, multiply([term, *missing]))
    if joint := [smooth[dim] for dim in sorted(used) if dim in smooth]:
        yield "add a product of all", 2.5, tree + structure(multiply(joint))
    if singles := [kernel for dim, kernel in smooth.items() if dim not in alone]:
        yield "add single terms", 1.0, add([tree, *singles])
    leading = [smooth[dim] for dim in used[:_LEADING_INPUTS] if dim in smooth]
    for rank, first in enumerate(leading):
        for other_rank, second in enumerate(leading[:rank]):
            yield "add an interaction", 1.2 * 0.85 ** (rank + other_rank), tree + second * first
    for rank, (leaf_path, node) in enumerate(all_leaves[: 2 * _LEADING_INPUTS]):
        for name in (*ROUGH, "LIN", "PER"):
            if name != node.name and node.name != "CAT" and not node.held and grammar.has(name, node.dim):
                yield f"make one kernel {name}", 0.8 * 0.85**rank, replace(tree, leaf_path, _swapped(node, name))
