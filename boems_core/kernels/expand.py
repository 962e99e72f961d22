"""The expanded form: a kernel as a sum of products, which tells when two kernels are the same model."""

import math
from itertools import product

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BASE_KERNELS, MAX_EXPANDED_TERMS, MAX_KERNEL_DEPTH
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Parametrized, Product, Sum, depth, size


def count_terms(tree: Kernel) -> int:
    """How many products the expansion has, without expanding. Each side of a changepoint counts."""
    if isinstance(tree, Base):
        return 1
    counts = [count_terms(child) for child in tree.children]
    return math.prod(counts) if isinstance(tree, Product) else sum(counts)


def exceeded_limit(tree: Kernel) -> str | None:
    if size(tree) > MAX_BASE_KERNELS:
        return f"{MAX_BASE_KERNELS} base kernels"
    if depth(tree) > MAX_KERNEL_DEPTH:
        return f"{MAX_KERNEL_DEPTH} levels"
    if count_terms(tree) > MAX_EXPANDED_TERMS:
        return f"{MAX_EXPANDED_TERMS:,} terms when multiplied out"
    return None


def check_limits(tree: Kernel) -> None:
    if limit := exceeded_limit(tree):
        raise InputError(f"A kernel may have at most {limit}. Write a smaller one.")


def expand(tree: Kernel) -> list[tuple[Parametrized, ...]]:
    """The factors of each product in the expansion. A changepoint stays whole, as one factor."""
    if isinstance(tree, Sum):
        return [term for child in tree.children for term in expand(child)]
    if isinstance(tree, Product):
        return [sum(choice, ()) for choice in product(*map(expand, tree.children))]
    return [(tree,)]


def identity(tree: Kernel) -> str:
    """Equal for two kernels just when they are the same model: order and free values aside."""
    return "+".join(sorted("*".join(sorted(map(_factor_identity, term))) for term in expand(tree)))


def _factor_identity(node: Parametrized) -> str:
    text = f"{node.name}_{node.dim}"
    if node.held:
        text += "[" + ",".join(f"{name}={node[name]:.9g}" for name in sorted(node.held)) + "]"
    if isinstance(node, ChangePoint):
        text += "(" + ",".join(map(identity, node.children)) + ")"
    return text
