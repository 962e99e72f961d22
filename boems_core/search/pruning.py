"""Smaller models: a fitted one without the parts that explain little."""

from collections.abc import Iterator
from itertools import compress

from boems_core.gp.fitting.task import Fit
from boems_core.kernels.scales import scaled
from boems_core.kernels.tree import Base, Kernel, Path, Product, Sum, walk, with_children
from boems_core.search.edits import Edit, Suggestion, as_edits
from boems_core.search.records import Evaluation

# A term that the data pin down with even one degree of freedom has an information of about 0.5.
_IDLE = 0.2
_WEAK = 1.5


def prunings_of(evaluation: Evaluation) -> list[Edit]:
    return as_edits(evaluation, _prunings(evaluation.fit)) if evaluation.fit else []


def _prunings(fit: Fit) -> Iterator[Suggestion]:
    tree = fit.tree
    paths = [path for path, node in walk(tree) if isinstance(node, Base)]
    removals = [
        (kind, weight, set(compress(paths, (information < bound for information in fit.information))))
        for kind, weight, bound in (("prune idle parts", 20.0, _IDLE), ("prune weak parts", 1.5, _WEAK))
    ]
    for path, information in zip(paths, fit.information, strict=False):
        removals.append(("drop a base kernel", 0.5 + 4.0 / (1.0 + information), {path}))
    for path, node in walk(tree):
        if not isinstance(node, Base) and len(path) == 1 and isinstance(tree, Sum):
            removals.append(("drop a term", 0.8, {path}))
    for kind, weight, removed in removals:
        if removed and (smaller := without(tree, removed)):
            yield kind, weight, smaller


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
