"""Immutable kernel trees. `+` and `*` build them, and keep nested sums and products flat."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self, TypeGuard

from boems_core.base.stored import StoredAs
from boems_core.kernels.definitions import (
    CHANGEPOINT,
    CHANGEPOINT_PARAMETERS,
    BaseKernel,
    Parameter,
    Trait,
    definition_of,
)

Path = tuple[int, ...]
"""The child to take at each level, from the root to a node."""
Span = tuple[int, int]
"""A range of base kernels, counted from the left. Unlike a path, it survives flattening."""


class _Algebra:
    __get_pydantic_core_schema__ = StoredAs("kernel").__get_pydantic_core_schema__  # as its text

    def __add__(self, other: Kernel) -> Kernel:
        return add((self, other))  # type: ignore[arg-type]

    def __mul__(self, other: Kernel) -> Kernel:
        return multiply((self, other))  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class _Parametrized(_Algebra):
    values: tuple[tuple[str, float], ...] = ()
    """The parameters that have a value, sorted by name. A fit starts there."""
    held: frozenset[str] = frozenset()
    """The parameters that a fit must leave as they are."""

    def get(self, name: str) -> float | None:
        return dict(self.values).get(name)

    def __getitem__(self, name: str) -> float:
        return dict(self.values)[name]

    def with_values(self, values: Mapping[str, float], hold: bool = False) -> Self:
        merged = dict(self.values) | {name: float(value) for name, value in values.items()}
        held = self.held | set(values) if hold else self.held
        return dataclasses.replace(self, values=tuple(sorted(merged.items())), held=held)

    def without(self, names: Iterable[str]) -> Self:
        """Forgets these values, unless they are held."""
        dropped = set(names) - self.held
        return dataclasses.replace(self, values=tuple(pair for pair in self.values if pair[0] not in dropped))


@dataclass(frozen=True)
class Base(_Parametrized):
    name: str
    dim: int | None = 0
    """The input, counted from 0; None for a kernel that reads no input."""
    children: ClassVar[tuple[Kernel, ...]] = ()

    @property
    def definition(self) -> BaseKernel:
        return definition_of(self.name)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.definition.parameters


@dataclass(frozen=True)
class ChangePoint(_Parametrized):
    children: tuple[Kernel, ...]
    """The kernel before the change and the one after it."""
    dim: int = 0
    name: ClassVar[str] = CHANGEPOINT
    parameters: ClassVar[tuple[Parameter, ...]] = CHANGEPOINT_PARAMETERS


@dataclass(frozen=True)
class Sum(_Algebra):
    children: tuple[Kernel, ...]


@dataclass(frozen=True)
class Product(_Algebra):
    children: tuple[Kernel, ...]


Kernel = Base | ChangePoint | Sum | Product
Parametrized = Base | ChangePoint


def base(name: str, dim: int = 0, **values: float) -> Base:
    return Base(name, dim if definition_of(name).takes in ("number", "category") else None).with_values(values)


def _combine(kind: type[Sum] | type[Product], parts: Iterable[Kernel]) -> Kernel:
    children = tuple(child for part in parts for child in (part.children if type(part) is kind else (part,)))
    return children[0] if len(children) == 1 else kind(children)


def add(terms: Iterable[Kernel]) -> Kernel:
    return _combine(Sum, terms)


def multiply(factors: Iterable[Kernel]) -> Kernel:
    return _combine(Product, factors)


def with_children(node: Kernel, children: Iterable[Kernel]) -> Kernel:
    if isinstance(node, Base):
        return node
    if isinstance(node, ChangePoint):
        return dataclasses.replace(node, children=tuple(children))
    return _combine(type(node), children)


def terms(tree: Kernel) -> tuple[Kernel, ...]:
    """The top-level summands."""
    return tree.children if isinstance(tree, Sum) else (tree,)


def calendar_terms(tree: Kernel) -> list[Base]:
    return [term for term in terms(tree) if is_a(term, lambda kernel: kernel.is_calendar)]


def factors(tree: Kernel) -> tuple[Kernel, ...]:
    """The top-level factors."""
    return tree.children if isinstance(tree, Product) else (tree,)


def walk(tree: Kernel, path: Path = ()) -> Iterator[tuple[Path, Kernel]]:
    """Every node with its path, parents first and from left to right."""
    yield path, tree
    for position, child in enumerate(tree.children):
        yield from walk(child, (*path, position))


def leaves(tree: Kernel) -> list[Base]:
    if isinstance(tree, Base):
        return [tree]
    return [leaf for child in tree.children for leaf in leaves(child)]


def size(tree: Kernel) -> int:
    """The number of base kernels."""
    return 1 if isinstance(tree, Base) else sum(size(child) for child in tree.children)


def depth(tree: Kernel) -> int:
    return 1 + max((depth(child) for child in tree.children), default=0)


def has(tree: Kernel, trait: Trait) -> bool:
    """Whether any of its base kernels has the trait."""
    return any(trait(leaf.definition) for leaf in leaves(tree))


def is_a(node: Kernel, trait: Trait) -> TypeGuard[Base]:
    """Whether the node is a base kernel that has the trait."""
    return isinstance(node, Base) and trait(node.definition)


def has_changepoint(tree: Kernel) -> bool:
    return isinstance(tree, ChangePoint) or any(map(has_changepoint, tree.children))


def node_at(tree: Kernel, path: Path) -> Kernel:
    return node_at(tree.children[path[0]], path[1:]) if path else tree


def leaves_before(tree: Kernel, path: Path) -> int:
    if not path:
        return 0
    return sum(map(size, tree.children[: path[0]])) + leaves_before(tree.children[path[0]], path[1:])


def paths_of(tree: Kernel, span: Span) -> list[Path]:
    """Every node that lies wholly inside the span."""
    return [path for path, node in walk(tree) if span[0] <= leaves_before(tree, path) <= span[1] - size(node)]


def replace(tree: Kernel, path: Path, new: Kernel) -> Kernel:
    if not path:
        return new
    children = list(tree.children)
    children[path[0]] = replace(children[path[0]], path[1:], new)
    return with_children(tree, children)


def remove(tree: Kernel, path: Path) -> Kernel:
    """The tree without the node at `path`, which is not the root. A changepoint leaves its other side."""
    parent = node_at(tree, path[:-1])
    rest = [child for position, child in enumerate(parent.children) if position != path[-1]]
    return replace(tree, path[:-1], rest[0] if len(rest) == 1 else with_children(parent, rest))


def map_nodes(tree: Kernel, change: Callable[[Path, Parametrized], Parametrized], path: Path = ()) -> Kernel:
    """Applies `change` to each node that has parameters, in the order of `walk`."""
    node = change(path, tree) if isinstance(tree, Parametrized) else tree
    return with_children(
        node, [map_nodes(child, change, (*path, position)) for position, child in enumerate(node.children)]
    )


def structure(tree: Kernel) -> Kernel:
    """The tree with only its held values."""
    return map_nodes(tree, lambda _, node: node.without(name for name, _ in node.values))


def parametrized(tree: Kernel) -> list[Parametrized]:
    """The base kernels and the changepoints, as they are written."""
    return [node for _, node in walk(tree) if isinstance(node, Parametrized)]
