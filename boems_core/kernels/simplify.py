"""Algebra that makes a kernel shorter without changing the functions that it can describe."""

from boems_core.kernels.expand import identity
from boems_core.kernels.scales import scaled
from boems_core.kernels.tree import Base, Kernel, Product, Sum, add, multiply, terms, with_children

# Two of these on one input multiply to a third; the parameter, raised to the power, adds up.
_CLOSED_UNDER_PRODUCT = {"SE": ("lengthscale", -2.0), "MAT12": ("lengthscale", -1.0), "CAT": ("contrast", 1.0)}

# A second copy of one of these in a sum adds nothing, or for LIN only a constant.
_IDEMPOTENT_TERMS = ("C", "WN", "LIN")


def simplify(tree: Kernel) -> Kernel:
    """Values carry over where they can. Nodes with held values are never merged."""
    node = _simplify(tree)
    # Every model has a noise term already.
    kept = [term for term in terms(node) if not _is_free(term, "WN")]
    return add(kept) if kept else node


def _simplify(tree: Kernel) -> Kernel:
    node = with_children(tree, map(_simplify, tree.children))
    if isinstance(node, Sum):
        return add(_distinct_terms(node.children))
    if isinstance(node, Product):
        return _simplify_product(node.children)
    return node


def _is_free(node: Kernel, *names: str) -> bool:
    return isinstance(node, Base) and node.name in names and not node.held


def _distinct_terms(children: tuple[Kernel, ...]) -> list[Kernel]:
    kept: dict[str | int, Kernel] = {}
    for position, child in enumerate(children):
        kept.setdefault(identity(child) if _is_free(child, *_IDEMPOTENT_TERMS) else position, child)
    return list(kept.values())


def _simplify_product(children: tuple[Kernel, ...]) -> Kernel:
    kept: list[Kernel] = []
    scale = 1.0
    # Constants go last, and white noise first, so that what absorbs a factor is there before it.
    for child in sorted(children, key=lambda node: _is_free(node, "C") - _is_free(node, "WN")):
        if isinstance(child, Base) and not child.held and _absorb(kept, child):
            scale *= child.get("variance") or 1.0
        else:
            kept.append(child)
    return scaled(multiply(kept), scale) if len(kept) < len(children) else Product(children)


def _absorb(kept: list[Kernel], factor: Base) -> bool:
    """Merges the factor's shape into one of those kept, if that is possible."""
    if kept and (factor.name == "C" or (_is_free(kept[0], "WN") and factor.definition.stationary)):
        return True
    if factor.name not in _CLOSED_UNDER_PRODUCT:
        return False
    name, power = _CLOSED_UNDER_PRODUCT[factor.name]
    for position, other in enumerate(kept):
        if isinstance(other, Base) and _is_free(other, factor.name) and other.dim == factor.dim:
            known = [value**power for node in (other, factor) if (value := node.get(name)) is not None]
            kept[position] = other.with_values({name: sum(known) ** (1 / power)} if known else {})
            return True
    return False
