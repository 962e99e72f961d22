"""Ways to change a sketch's kernel: by typing it, or at one of its nodes."""

import dataclasses
from collections.abc import Callable

from boems_core.base.errors import InputError
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.scales import normalized
from boems_core.kernels.tree import (
    Base,
    ChangePoint,
    Kernel,
    Parametrized,
    Path,
    Product,
    Sum,
    base,
    calendar_terms,
    is_a,
    map_nodes,
    node_at,
    remove,
    replace,
    size,
    walk,
    with_children,
)
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.lab.teaching.canvas import Canvas
from boems_core.lab.teaching.sketch import Sketch

MOST_BASE_KERNELS = 32
EDITS: dict[str, Callable[[Kernel, Base, int], Kernel]] = {
    "Add": lambda node, new, dim: node + new,
    "Multiply": lambda node, new, dim: node * new,
    "Replace": lambda node, new, dim: new,
    "Switch to": lambda node, new, dim: ChangePoint((node, new), dim),
}
# Standardized, and chosen to be round numbers on the drawn canvas.
_DEFAULTS = {"variance": 1.0, "length": 0.4, "position": 0.0, "plain": 1.0}
_SPECIAL = {"period": 0.8, "offset": -2.0, "width": 0.08, "LIN.variance": 0.25, "WN.variance": 0.04}
_SPECIAL |= {"DAMP.variance": 4.0, "DAMP.lengthscale": 20.0}  # at the usual length, it would look like MAT12


def typed(text: str, canvas: Canvas, before: Sketch | None = None) -> Sketch:
    """Values that the text leaves out are those of the same kind of node `before`, or else defaults."""
    tree = _checked(parse_kernel(text, canvas.data.inputs))
    spare = [node for _, node in walk(before.tree) if isinstance(node, Parametrized)] if before else []

    def inherited(_: Path, node: Parametrized) -> Parametrized:
        bare = dataclasses.replace(node, values=(), held=frozenset())
        twin = next((old for old in spare if (old.name, old.dim) == (node.name, node.dim)), None)
        if twin is None:
            return bare
        spare.remove(twin)
        return bare.with_values(dict(twin.values))

    usual = to_user_units(_filled(map_nodes(tree, inherited), canvas), canvas.scaling)
    values = {path: dict(node.values) for path, node in walk(usual) if isinstance(node, Parametrized)}
    whole = map_nodes(tree, lambda path, node: node.with_values(values[path] | dict(node.values)))
    sketch = Sketch(canvas, to_standard_units(whole, canvas.scaling))
    return dataclasses.replace(sketch, noise=before.noise) if before else sketch


def edited(sketch: Sketch, path: Path, edit: str, name: str) -> Sketch:
    """The new base kernel reads the input that is pictured."""
    dim = sketch.canvas.dim
    tree = replace(sketch.tree, path, EDITS[edit](node_at(sketch.tree, path), base(name, dim), dim))
    return dataclasses.replace(sketch, tree=_filled(_checked(tree), sketch.canvas))


def without_node(sketch: Sketch, path: Path) -> Sketch:
    return dataclasses.replace(sketch, tree=normalized(remove(sketch.tree, path)))


def moved_to(sketch: Sketch, canvas: Canvas) -> Sketch:
    """The same kernel on other data, with their calendar's period. One that can't read them starts afresh."""
    inputs = canvas.data.inputs

    def suits(node: Kernel) -> bool:
        if not isinstance(node, Parametrized) or node.dim is None:
            return True
        return node.dim < len(inputs) and (inputs[node.dim].kind == "category") == is_a(
            node, lambda kernel: kernel.is_category
        )

    if all(suits(node) for _, node in walk(sketch.tree)):
        tree = map_nodes(sketch.tree, lambda _, node: node.without(["period"] * bool(_seasons(canvas))))
        return dataclasses.replace(sketch, canvas=canvas, tree=_filled(tree, canvas))
    return Sketch(canvas, _filled(base(offered_kernels(canvas)[0], canvas.dim), canvas))


def offered_kernels(canvas: Canvas) -> list[str]:
    unsuited = "number" if canvas.column.kind == "category" else "category"
    return [name for name, definition in BASE_KERNELS.items() if definition.takes != unsuited]


def halves(tree: Kernel, path: Path) -> tuple[Kernel, Kernel, Kernel] | None:
    """The nearest sum or product at or above `path`: its first part, the rest, and the whole."""
    for end in range(len(path), -1, -1):
        if isinstance(node := node_at(tree, path[:end]), Sum | Product):
            return node.children[0], with_children(node, node.children[1:]), node
    return None


def _checked(tree: Kernel) -> Kernel:
    for term in calendar_terms(tree):
        raise InputError(f"{term.name} needs a calendar, and the builder has none. Use it on Explore.")
    if size(tree) > MOST_BASE_KERNELS:
        raise InputError(f"The builder takes at most {MOST_BASE_KERNELS} base kernels. Remove some first.")
    return tree


def _seasons(canvas: Canvas) -> tuple[float, ...]:
    return () if canvas.is_drawn else canvas.data.seasons


def _filled(tree: Kernel, canvas: Canvas) -> Kernel:
    special = dict(_SPECIAL)
    if seasons := _seasons(canvas):
        special["period"] = seasons[0] / canvas.scaling.x_scale[canvas.data.time_input or 0]

    def fill(_: Path, node: Parametrized) -> Parametrized:
        defaults = {
            p.name: special.get(f"{node.name}.{p.name}", special.get(p.name, _DEFAULTS[p.role]))
            for p in node.parameters
        }
        return node.with_values(defaults | dict(node.values))

    return normalized(map_nodes(tree, fill))
