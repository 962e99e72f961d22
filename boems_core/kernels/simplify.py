"""Algebra that makes a kernel shorter without changing the functions that it can describe."""

from boems_core.kernels.definitions import BaseKernel, Trait
from boems_core.kernels.expand import identity
from boems_core.kernels.scales import scaled
from boems_core.kernels.tree import Base, Kernel, Product, Sum, add, is_a, leaves, multiply, terms, walk, with_children


def simplify(tree: Kernel) -> Kernel:
    """Values carry over where they can. Nodes with held values are never merged, but for a repeated season."""
    node = _simplify(tree)
    # Every model has a noise term already.
    kept = [term for term in terms(node) if not _is_free(term, _is_noise)]
    return add(kept) if kept else node


def repeats_a_season(tree: Kernel) -> bool:
    """Whether a held cycle is twice in a product when multiplied out, or twice a term. `simplify` can't undo either."""
    for _, node in walk(tree):
        if isinstance(node, Product | Sum):
            parts = [leaves(child) if isinstance(node, Product) else [child] for child in node.children]
            seasons = [{identity(one) for one in part if _is_season(one)} for part in parts]
            if sum(map(len, seasons)) > len(set().union(*seasons)):
                return True
    return False


def _is_season(node: Kernel) -> bool:
    return is_a(node, lambda kernel: kernel.is_cycle) and node.held == {"period"}


def _simplify(tree: Kernel) -> Kernel:
    node = with_children(tree, map(_simplify, tree.children))
    if isinstance(node, Sum):
        return add(_distinct_terms(node.children))
    if isinstance(node, Product):
        return _without_repeated_seasons(_simplify_product(node.children))
    return node


def _is_free(node: Kernel, trait: Trait) -> bool:
    return is_a(node, trait) and not node.held


def _is_noise(kernel: BaseKernel) -> bool:
    return kernel.is_noise


def _is_level(kernel: BaseKernel) -> bool:
    return kernel.is_level


def _repeats_itself(kernel: BaseKernel) -> bool:
    """Whether a second copy in a sum adds nothing, or for a line only a constant."""
    return kernel.has_rank_one or kernel.is_noise


def _distinct_terms(children: tuple[Kernel, ...]) -> list[Kernel]:
    kept: dict[str | int, Kernel] = {}
    for position, child in enumerate(children):
        kept.setdefault(identity(child) if _is_free(child, _repeats_itself) else position, child)
    return list(kept.values())


def _without_repeated_seasons(node: Kernel) -> Kernel:
    """A cycle times one of the same kind and the same held period is one such cycle, with finer detail."""
    if not isinstance(node, Product):
        return node
    kept: dict[str | int, Kernel] = {}
    scale = 1.0
    for position, child in enumerate(node.children):
        first = kept.setdefault(identity(child) if _is_season(child) else position, child)
        if first is not child and isinstance(child, Base):
            scale *= child.get("variance") or 1.0
    return scaled(multiply(kept.values()), scale) if len(kept) < len(node.children) else node


def _simplify_product(children: tuple[Kernel, ...]) -> Kernel:
    kept: list[Kernel] = []
    scale = 1.0
    # Constants go last, and white noise first, so that what absorbs a factor is there before it.
    for child in sorted(children, key=lambda node: _is_free(node, _is_level) - _is_free(node, _is_noise)):
        if isinstance(child, Base) and not child.held and _absorb(kept, child):
            scale *= child.get("variance") or 1.0
        else:
            kept.append(child)
    return scaled(multiply(kept), scale) if len(kept) < len(children) else Product(children)


def _absorb(kept: list[Kernel], factor: Base) -> bool:
    """Merges the factor's shape into one of those kept, if that is possible."""
    kind = factor.definition
    if kept and (kind.is_level or (_is_free(kept[0], _is_noise) and kind.stationary)):
        return True
    if kind.merges is None:
        return False
    name, power = kind.merges
    for position, other in enumerate(kept):
        if isinstance(other, Base) and not other.held and (other.name, other.dim) == (factor.name, factor.dim):
            known = [value**power for node in (other, factor) if (value := node.get(name)) is not None]
            kept[position] = other.with_values({name: sum(known) ** (1 / power)} if known else {})
            return True
    return False
