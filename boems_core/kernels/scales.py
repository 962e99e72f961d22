"""Which variances in a tree are free. A product has one scale, not one for each factor."""

from boems_core.kernels.tree import Base, Kernel, Path, Product, map_nodes, with_children


def _carrier(node: Product) -> int:
    """The factor whose variances scale the product: a free one, and compound if any, so that all its parts move."""
    drawbacks = [(holds_a_variance(child), isinstance(child, Base)) for child in node.children]
    return drawbacks.index(min(drawbacks))


def carriers(tree: Kernel, path: Path = ()) -> set[Path]:
    """The leaves whose variances, multiplied by one number, multiply the whole kernel by it."""
    if isinstance(tree, Base):
        return {path}
    positions = [_carrier(tree)] if isinstance(tree, Product) else range(len(tree.children))
    return {leaf for i in positions for leaf in carriers(tree.children[i], (*path, i))}


def pinned(tree: Kernel, path: Path = ()) -> set[Path]:
    """The leaves whose variance a fit leaves alone, because another in the same product does its job."""
    found = {leaf for i, child in enumerate(tree.children) for leaf in pinned(child, (*path, i))}
    if isinstance(tree, Product):
        others = (i for i in range(len(tree.children)) if i != _carrier(tree))
        found |= {min(carriers(tree.children[i], (*path, i))) for i in others}
    return found


def scaled(tree: Kernel, factor: float) -> Kernel:
    """The kernel times a number. Variances that have no value stay without one."""
    moving = carriers(tree)
    return map_nodes(
        tree,
        lambda path, node: (
            node.with_values({"variance": node["variance"] * factor})
            if path in moving and node.get("variance") is not None
            else node
        ),
    )


def normalized(tree: Kernel) -> Kernel:
    """The same covariance with every pinned variance at 1. A product with a held variance stays as is."""
    node = with_children(tree, map(normalized, tree.children))
    if not isinstance(node, Product) or holds_a_variance(node):
        return node
    children, carrier = list(node.children), _carrier(node)
    for position, child in enumerate(node.children):
        value = _first_variance(child)
        if position != carrier and value not in (None, 1.0):
            children[position] = scaled(child, 1.0 / value)
            children[carrier] = scaled(children[carrier], value)
    return Product(tuple(children))


def _first_variance(tree: Kernel) -> float | None:
    if isinstance(tree, Base):
        return tree.get("variance")
    return _first_variance(tree.children[_carrier(tree) if isinstance(tree, Product) else 0])


def holds_a_variance(tree: Kernel) -> bool:
    return "variance" in tree.held if isinstance(tree, Base) else any(map(holds_a_variance, tree.children))
