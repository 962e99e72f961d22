"""The models that a search may try, and the ways to step between them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import numpy as np

from boems_core.gp.solvers.terms import is_served
from boems_core.kernels.expand import exceeded_limit, identity
from boems_core.kernels.simplify import repeats_a_season, simplify
from boems_core.kernels.tree import Base, ChangePoint, Kernel, add, is_a, leaves, replace, size, walk, with_children
from boems_core.search.palette import Palette

_STOP_PROBABILITY = 1 / 3
_TALLEST_RANDOM_TREE = 2

T = TypeVar("T")


@dataclass(frozen=True)
class Grammar:
    bases: tuple[Base, ...]
    changepoint_inputs: tuple[int, ...]
    max_size: int
    simplifies: bool = False
    calendar: tuple[Base, ...] = ()
    """The calendar's terms that a model may have. They don't count towards `max_size`."""
    keeps: tuple[Base, ...] = ()
    """Those that every model gets."""
    long_time: int | None = None
    """The input that is time, if trees that only the dense solver could take are left out."""

    def admitted(self, tree: Kernel) -> Kernel | None:
        """The form in which the tree would be evaluated, or None if it is too large or too slow."""
        if (rest := _without_calendar(tree) if self.calendar else tree) is None:
            return None
        if self.simplifies and is_a(rest := simplify(rest), lambda kernel: kernel.is_noise):
            return None  # every model has noise, so this is the constant one under another name
        if self.simplifies and repeats_a_season(rest):
            return None
        if self.long_time is not None and not is_served(rest, self.long_time):
            return None
        # Wherever a mutation or an edit has put them, they go back to being summands.
        found = {leaf.name: leaf for leaf in (*self.keeps, *leaves(tree)) if leaf.definition.is_calendar}
        whole = add([rest, *(found[term.name] for term in self.calendar if term.name in found)]) if found else rest
        return whole if size(rest) <= self.max_size and not exceeded_limit(whole) else None

    def on(self, dim: int) -> Palette:
        return Palette(self.bases, dim)

    def joins(self, left: Kernel, right: Kernel) -> list[Kernel]:
        return [left + right, left * right, *(ChangePoint((left, right), i) for i in self.changepoint_inputs)]

    def neighbours(self, tree: Kernel) -> Iterator[Kernel]:
        """Any subexpression S becomes S + B or S × B, and any base kernel another."""
        for (path, node), base in product(walk(tree), self.bases):
            for new in self._steps(node, base):
                yield replace(tree, path, new)

    def random_neighbour(self, tree: Kernel, rng: np.random.Generator) -> Kernel:
        path, node = pick(list(walk(tree)), rng)
        return replace(tree, path, pick(self._steps(node, pick(self.bases, rng)), rng))

    def _steps(self, node: Kernel, base: Base) -> list[Kernel]:
        return [*self.joins(node, base), *([base] if isinstance(node, Base) else [])]

    def random_walk(self, rng: np.random.Generator) -> Kernel:
        tree: Kernel = pick(self.bases, rng)
        for _ in range(rng.geometric(_STOP_PROBABILITY) - 1):
            tree = self.admitted(self.random_neighbour(tree, rng)) or tree
        return tree

    def random_tree(self, rng: np.random.Generator) -> Kernel:
        """Ramped half-and-half: a random height, and then either every branch reaches it or any may stop."""
        full = rng.random() < 0.5
        operators = 2 + bool(self.changepoint_inputs)
        stop = len(self.bases) / (len(self.bases) + operators)

        def grown(height: int) -> Kernel:
            if height == 0 or (not full and rng.random() < stop):
                return pick(self.bases, rng)
            joins = self.joins(grown(height - 1), grown(height - 1))
            return pick([*joins[:2], pick(joins[2:], rng)] if joins[2:] else joins, rng)

        return grown(int(rng.integers(_TALLEST_RANDOM_TREE + 1)))

    def smallest_not_in(self, seen: Container[str]) -> Kernel | None:
        """None if every model within the size cap has been seen."""
        by_size: list[list[Kernel]] = [[]]
        listed = set()
        for count in range(1, self.max_size + 1):
            pairs = (pair for left in range(1, count) for pair in product(by_size[left], by_size[count - left]))
            trees = self.bases if count == 1 else (tree for pair in pairs for tree in self.joins(*pair))
            by_size.append([])
            for tree in filter(None, map(self.admitted, trees)):
                if (key := identity(tree)) not in seen:
                    return tree
                if key not in listed:
                    listed.add(key)
                    by_size[count].append(tree)
        return None


def _without_calendar(tree: Kernel) -> Kernel | None:
    if isinstance(tree, Base):
        return None if tree.definition.is_calendar else tree
    kept = [child for child in map(_without_calendar, tree.children) if child]
    return with_children(tree, kept) if len(kept) > 1 else next(iter(kept), None)


def pick(options: Sequence[T], rng: np.random.Generator) -> T:
    return options[int(rng.integers(len(options)))]
