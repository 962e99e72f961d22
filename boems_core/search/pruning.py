"""Smaller models: a tree without some of its parts."""

from boems_core.kernels.scales import scaled
from boems_core.kernels.tree import Base, Kernel, Path, Product, with_children


def without(tree: Kernel, removed: set[Path], path: Path = ()) -> Kernel | None:
    """A factor that goes leaves its variance to the rest of its product. None if nothing is left."""
    if path in removed or isinstance(tree, Base):
        return None if path in removed else tree
    children = [without(child, removed, (*path, i)) for i, child in enumerate(tree.children)]
    kept = [child for child in children if child]
    if not kept:
        return None
    rest = kept[0] if len(kept) == 1 else with_children(tree, kept)
    for old, new in zip(tree.children, children, strict=True):
        if isinstance(tree, Product) and isinstance(old, Base) and new is None:
            rest = scaled(rest, old["variance"])
    return rest
