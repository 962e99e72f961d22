"""Genetic programming on kernel trees: crossover, mutation and one generation of offspring."""

import dataclasses
import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.kernels.tree import Kernel, Path, Span, leaves_before, node_at, replace, size, walk, with_children
from boems_core.search.grammar import Grammar, pick
from boems_core.search.records import Origin, Proposal


@dataclass(frozen=True)
class Rates:
    """`crossover` and `mutation` are shares of the population."""

    population: int
    crossover: float
    mutation: float


class _Site(NamedTuple):
    """A node of the binary tree: a + b + c is (a + b) + c, so a + b is one too."""

    path: Path
    leading: int | None = None
    """How many of the node's children, if not all."""


def _random_site(tree: Kernel, rng: np.random.Generator) -> _Site:
    sites = [_Site(path, leading) for path, node in walk(tree) for leading in (None, *range(2, len(node.children)))]
    return pick(sites, rng)


def _subtree(tree: Kernel, site: _Site) -> Kernel:
    node = node_at(tree, site.path)
    return with_children(node, node.children[: site.leading])


def _span(tree: Kernel, site: _Site, part: Kernel) -> Span:
    start = leaves_before(tree, site.path)
    return start, start + size(part)


def _grafted(parent: Proposal, site: _Site, new: Kernel, origin: Origin) -> Proposal:
    node = node_at(parent.tree, site.path)
    whole = new if site.leading is None else with_children(node, [new, *node.children[site.leading :]])
    origin = dataclasses.replace(origin, span=_span(parent.tree, site, new))
    return dataclasses.replace(parent, tree=replace(parent.tree, site.path, whole), origin=origin)


def crossover(first: Proposal, second: Proposal, rng: np.random.Generator) -> list[Proposal]:
    """Swaps subtrees at uniformly drawn nodes, values included."""
    parents = (first, second)
    sites = [_random_site(parent.tree, rng) for parent in parents]
    parts = [_subtree(parent.tree, site) for parent, site in zip(parents, sites, strict=True)]
    spans = [_span(parents[i].tree, sites[i], parts[i]) for i in (0, 1)]
    ancestors = [parents[1 - i].ancestor if parents[i].ancestor is None else parents[i].ancestor for i in (0, 1)]
    return [
        _grafted(
            dataclasses.replace(parents[i], ancestor=ancestors[i]),
            sites[i],
            parts[j],
            Origin("crossover", (parents[i].tree, parents[j].tree), (spans[i], spans[j])),
        )
        for i, j in ((0, 1), (1, 0))
    ]


def mutation(parent: Proposal, grammar: Grammar, rng: np.random.Generator) -> Proposal:
    site = _random_site(parent.tree, rng)
    lost = _span(parent.tree, site, _subtree(parent.tree, site))
    return _grafted(parent, site, grammar.random_tree(rng), Origin("mutation", (parent.tree,), (lost,)))


def offspring(
    population: Sequence[Proposal], fitness: Floats, rates: Rates, grammar: Grammar, rng: np.random.Generator
) -> list[Proposal]:
    """One generation, from parents drawn in proportion to a fitness that is not negative."""
    matings = math.ceil(rates.crossover * len(population) / 2)
    mutants = math.ceil(rates.mutation * len(population))
    chances = fitness / fitness.sum() if fitness.sum() > 0 else None
    parents = (population[i] for i in rng.choice(len(population), 2 * matings + mutants, p=chances))
    children = [child for _ in range(matings) for child in crossover(next(parents), next(parents), rng)]
    children += [mutation(parent, grammar, rng) for parent in parents]
    return [children[i] for i in rng.permutation(len(children))]


def novel(proposals: Sequence[Proposal], grammar: Grammar, *known: Container[str]) -> list[Proposal]:
    """Those that the grammar admits, each model once, and none that is known already."""
    found: dict[str, Proposal] = {}
    for proposal in proposals:
        if (tree := grammar.admitted(proposal.tree)) is None:
            continue
        if tree is not proposal.tree and (
            size(tree) < size(proposal.tree) or (grammar.calendar and tree != proposal.tree)
        ):
            origin = dataclasses.replace(proposal.origin, span=None)
            proposal = dataclasses.replace(proposal, tree=tree, origin=origin)
        if not any(proposal.key in keys for keys in known):
            found.setdefault(proposal.key, proposal)
    return list(found.values())
