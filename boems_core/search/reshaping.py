"""Edits that swap and prune at once, with values that the rows suggest.

A model often fits a structure that it lacks with several flexible parts. Adding the right term to it then gains
nothing, and removing any one of those parts loses.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from boems_core.gp.breaks import bend, calm_stretch, lifetime
from boems_core.gp.fitting.task import Fit
from boems_core.kernels.expand import identity
from boems_core.kernels.tree import (
    Base,
    ChangePoint,
    Kernel,
    Product,
    add,
    factors,
    has,
    has_changepoint,
    is_a,
    leaves,
    map_nodes,
    multiply,
    node_at,
    replace,
    terms,
    walk,
)
from boems_core.search.brief import Brief
from boems_core.search.edits import DETAIL, Edit, Suggestion, as_edits, has_cycle
from boems_core.search.records import Evaluation

_NEARLY_STRAIGHT = 1.8  # a lengthscale, in standard deviations of its input
_MOST_CYCLES = 3
_OFTEN_REPEATED = 0.1  # of the rows
_FARTHEST_OFFSET = 4.0
PAUSE = "pause everything"


def reshapings_of(evaluation: Evaluation, brief: Brief) -> list[Edit]:
    fit, time = evaluation.fit, brief.problem.time_input
    if fit is None:
        return []
    groups = [_straightened(fit.tree, brief), _untangled(fit.tree)]
    if time is not None:
        groups += [_merged_cycles(fit, time), _shared_by_repeats(fit.tree, brief, time)]
    if time in brief.grammar.changepoint_inputs and time is not None:
        groups += [_cycles_that_end(fit, brief, time), _bent(fit.tree, brief, time), _across_changes(fit.tree, brief)]
        groups += [_paused(fit.tree, brief, time)]
    return [edit for group in groups for edit in as_edits(evaluation, group)]


def _cycles_of(fit: Fit, time: int) -> list[Base]:
    """The best determined first."""
    ranked = sorted(zip(leaves(fit.tree), fit.information, strict=False), key=lambda pair: -pair[1])
    return [leaf for leaf, _ in ranked if leaf.definition.is_cycle and leaf.dim == time][:_MOST_CYCLES]


def _straightened(tree: Kernel, brief: Brief) -> Iterator[Suggestion]:
    """Over a short part of its lengthscale, a smooth function is a line."""

    def line_for(node: Kernel) -> Base | None:
        if not is_a(node, lambda kernel: kernel.is_drift and not kernel.is_rough) or node.held:
            return None
        lines = brief.grammar.on(node.dim or 0).lines
        if not lines or node["lengthscale"] < _NEARLY_STRAIGHT:
            return None
        return lines[0].with_values({"variance": node["variance"] / node["lengthscale"] ** 2, "offset": 0.0})

    # Beside a cycle, a slow drift is nearly a constant, and a line through zero would undo the cycle.
    found = {
        path: line
        for path, node in walk(tree)
        if (line := line_for(node))
        and not (isinstance(parent := node_at(tree, path[:-1]), Product) and has_cycle(parent))
    }
    for path, line in found.items():
        yield "straighten a curve", 2.5, replace(tree, path, line)
    products = {path[:-1] for path in found if isinstance(node_at(tree, path[:-1]), Product)}
    for within in [*sorted(products), ()]:
        chosen = {path: line for path, line in found.items() if path[: len(within)] == within}
        if len(chosen) > 1:
            yield "straighten several curves", 3.0, map_nodes(tree, lambda path, node, c=chosen: c.get(path, node))  # type: ignore[misc]


def _untangled(tree: Kernel) -> Iterator[Suggestion]:
    """A product that stands in for a sum, and a sum's part that has no need of its factors."""
    for position, term in enumerate(terms(tree)):
        others = [*terms(tree)[:position], *terms(tree)[position + 1 :]]
        for place, factor in enumerate(factors(term) if isinstance(term, Product) else ()):
            rest = [*factors(term)[:place], *factors(term)[place + 1 :]]
            if isinstance(factor, Base) and len(rest) <= 4 and factor.dim is not None:
                yield "take a factor out", 0.5, add([*others, multiply(rest), factor.without(["variance"])])
            for part_place, part in enumerate(terms(factor) if len(terms(factor)) > 1 else ()):
                kept = add([*terms(factor)[:part_place], *terms(factor)[part_place + 1 :]])
                yield "take a term out", 1.0, add([*others, multiply([kept, *rest]), part])


def _merged_cycles(fit: Fit, time: int) -> Iterator[Suggestion]:
    """One cycle that another modulates shows as side bands, whose frequencies differ from its own by the other's."""
    cycles, rest = _cycles_of(fit, time), [term for term in terms(fit.tree) if not has_cycle(term)]
    if len([term for term in terms(fit.tree) if has_cycle(term)]) < 2:
        return
    for first, second in combinations(cycles, 2):
        beat = abs(1 / first["period"] - 1 / second["period"])
        partners = [second] + ([second.with_values({"period": 1 / beat})] if beat > 0.6 and not second.held else [])
        for partner in partners:
            product = first * partner.with_values(
                {"variance": 1.0, "lengthscale": 1.5} if partner.get("lengthscale") else {"variance": 1.0}
            )
            yield "multiply two cycles", 1.5, add([product, *rest])


def _shared_by_repeats(tree: Kernel, brief: Brief, time: int) -> Iterator[Suggestion]:
    """Rows at the very same time, such as two flasks of one sample, often share an error of their own."""
    times, fine = brief.problem.rows.x[:, time], brief.problem.finest_step / 10
    has_detail = any(leaf.definition.is_drift and leaf["lengthscale"] < 5 * fine for leaf in leaves(tree))
    if np.mean(np.diff(times) == 0) > _OFTEN_REPEATED and not has_detail:
        for detail in brief.grammar.on(time).rough[:1]:
            yield DETAIL, 4.0, tree + detail.with_values({"lengthscale": fine})


def _cycles_that_end(fit: Fit, brief: Brief, time: int) -> Iterator[Suggestion]:
    rows, offered, tree = brief.problem.rows, brief.grammar.on(time), fit.tree
    for cycle in _cycles_of(fit, time):
        # On a long series a calendar's season inside a changepoint takes hundreds of columns, and seconds a fit.
        is_dear = brief.grammar.long_time is not None and cycle.held
        if is_dear or (life := lifetime(rows.x[:, time], rows.y, cycle["period"])) is None:
            continue
        fresh = cycle.with_values({"variance": 0.5})
        others = [term for term in terms(tree) if cycle not in leaves(term)]
        lines = [term for term in others if is_a(term, lambda kernel: not kernel.is_drift and not kernel.is_cycle)]
        successors = [
            one.with_values({"period": period, "variance": 0.5})
            for one in offered.free_cycles[:1]
            for period in life.other_periods
        ]
        for successor in [*offered.levels[:1], *successors]:
            sides = (fresh, successor) if life.is_before else (successor, fresh)
            change = ChangePoint(sides, time).with_values(
                {"location": life.location, "width": brief.problem.finest_step / 2}
            )
            kind = "change the period" if has_cycle(successor) else "let a cycle begin or end"
            # What is left of the model may have stood in for the change: its drifts, and its other cycles.
            for kept in (others, lines, [term for term in others if has_cycle(term) or term in lines]):
                yield kind, 4.0, add([change, *kept])


def _bent(tree: Kernel, brief: Brief, time: int) -> Iterator[Suggestion]:
    rows, lines = brief.problem.rows, brief.grammar.on(time).lines
    trend = [
        term
        for term in terms(tree)
        if is_a(term, lambda kernel: kernel.is_drift or kernel.is_line) and term.dim == time
    ]
    if not lines or not trend or (found := bend(rows.x[:, time], rows.y)) is None:
        return
    offsets = [
        float(np.clip(-level / (slope or 1e-9), -_FARTHEST_OFFSET, _FARTHEST_OFFSET)) for slope, level in found.lines
    ]
    sides = tuple(
        lines[0].with_values({"variance": slope**2 + 1e-3, "offset": offset})
        for (slope, _), offset in zip(found.lines, offsets, strict=True)
    )
    change = ChangePoint(sides, time).with_values({"location": found.location, "width": 0.03})
    yield "bend the trend", 0.8, add([change, *(term for term in terms(tree) if term not in trend)])
    if any(is_a(term, lambda kernel: kernel.is_rough) for term in trend):
        straight = [term for term in trend if is_a(term, lambda kernel: kernel.is_line)]
        yield "bend the trend", 0.4, add([change, *(term for term in terms(tree) if term not in straight)])


def _paused(tree: Kernel, brief: Brief, time: int) -> Iterator[Suggestion]:
    """No single change helps where the series stands still for a while and then goes on as before."""
    rows, levels = brief.problem.rows, brief.grammar.on(time).levels
    if has_changepoint(tree) or not levels or (stretch := calm_stretch(rows.x[:, time], rows.y)) is None:
        return

    def change(before: Kernel, after: Kernel, location: float) -> Kernel:
        return ChangePoint((before, after), time).with_values(
            {"location": location, "width": brief.problem.finest_step}
        )

    since, until = stretch
    resumed = change(levels[0].with_values({"variance": 1.0}), tree, until)
    yield PAUSE, 6.0, resumed if np.isinf(since) else change(tree, resumed, since)


def _across_changes(tree: Kernel, brief: Brief) -> Iterator[Suggestion]:
    """What a change leaves as it was belongs outside it, and a side that does little is a level."""
    for path, node in walk(tree):
        if not isinstance(node, ChangePoint):
            continue
        levels = brief.grammar.on(node.dim).levels[:1]
        for shared in terms(node.children[0]):
            if identity(shared) not in map(identity, terms(node.children[1])) or is_a(
                shared, lambda kernel: kernel.is_level
            ):
                continue
            sides = [
                [term for term in terms(side) if identity(term) != identity(shared)] or levels for side in node.children
            ]
            if all(sides):
                rest = ChangePoint(tuple(map(add, sides)), node.dim, values=node.values, held=node.held)
                yield "share a term across a change", 3.0, replace(tree, path, shared + rest)
        for side, child in enumerate(node.children):
            for level in levels if not has(child, lambda kernel: kernel.is_noise) else ():
                yield "make one side a level", 1.0, replace(tree, (*path, side), level)
