"""Which trees the solvers of a series take. The grid sorts terms into stationary, of the calendar, and the rest."""

import math
from typing import NamedTuple

from boems_core.kernels.definitions import BaseKernel
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Path, Sum, has, is_a, leaves

Placed = tuple[Path, Kernel]


class Terms(NamedTuple):
    stationary: list[Placed]
    calendar: list[Placed]
    rest: list[Placed]


def terms_of(tree: Kernel, time: int) -> Terms:
    found = Terms([], [], [])
    for path, term in (
        [((i,), child) for i, child in enumerate(tree.children)] if isinstance(tree, Sum) else [((), tree)]
    ):
        if is_a(term, lambda kernel: kernel.is_calendar):
            found.calendar.append((path, term))
        else:
            (found.stationary if is_stationary(term, time) else found.rest).append((path, term))
    return found


def is_stationary(tree: Kernel, time: int) -> bool:
    if isinstance(tree, Base):
        return tree.definition.stationary and tree.dim in (time, None)
    return not isinstance(tree, ChangePoint) and all(is_stationary(child, time) for child in tree.children)


def is_served(tree: Kernel, time: int) -> bool:
    """Whether a long series can be solved under it, at least if its times are even."""
    return has_states(tree, time) or suits_a_grid(tree, time)


def has_states(tree: Kernel, time: int) -> bool:
    """Whether its drifts and cycles in time have a form, and those along other inputs are smooth."""
    shaped = [leaf for leaf in leaves(tree) if leaf.definition.stationary and leaf.definition.takes == "number"]
    return all(leaf.definition.form if leaf.dim == time else not _is_rough(leaf.definition) for leaf in shaped)


def suits_a_grid(tree: Kernel, time: int) -> bool:
    """Whether all that is not stationary in time is smooth, and so has a low rank unless its lengthscales are short."""
    return not any(has(term, _is_rough) for _, term in terms_of(tree, time).rest)


def has_fixed_rank(tree: Kernel, time: int) -> bool:
    """Whether a grid takes it at any values."""
    rest = [leaf.definition for _, term in terms_of(tree, time).rest for leaf in leaves(term)]
    return all(kernel.has_rank_one or kernel.is_category for kernel in rest)


def _is_rough(kernel: BaseKernel) -> bool:
    return kernel.smoothness < math.inf
