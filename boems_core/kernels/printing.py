"""Trees to text that parses back, and to LaTeX."""

from collections.abc import Callable, Sequence

from boems_core.data.columns import Column, three_figures
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.tree import Kernel, Parametrized, Product, Sum, structure, walk

_UNIT_SUFFIXES = {"years": "y", "days": "d", None: ""}
_DIGITS = 10


def kernel_text(tree: Kernel, inputs: Sequence[Column] | None = None, values: bool = False) -> str:
    """Text for `parse_kernel(text, inputs)`. Held values are always written, the others only if asked for.

    With `inputs` the tree is taken to be in their units. Without, numbers are written to the last digit.
    """
    numbered = _needs_numbers(tree, inputs)

    def node_text(node: Parametrized, sides: list[str]) -> str:
        column = None if inputs is None or node.dim is None else inputs[node.dim]
        arguments = sides + [
            p.name + ("==" if p.name in node.held else "=") + _number(node[p.name], p, column, inputs is None)
            for p in node.parameters
            if node.get(p.name) is not None
        ]
        return node_label(node, numbered) + (f"({', '.join(arguments)})" if arguments else "")

    return _write(tree if values else structure(tree), node_text, "*", "({})")


def kernel_latex(tree: Kernel, inputs: Sequence[Column] | None = None) -> str:
    numbered = _needs_numbers(tree, inputs)

    def node_text(node: Parametrized, sides: list[str]) -> str:
        subscript = f"_{{{node.dim + 1}}}" if numbered and node.dim is not None else ""
        return rf"\mathrm{{{node.name}}}{subscript}" + (rf"\left({', '.join(sides)}\right)" if sides else "")

    return _write(tree, node_text, r" \times ", r"\left({}\right)")


def node_label(node: Parametrized, numbered: bool) -> str:
    return f"{node.name}_{node.dim + 1}" if numbered and node.dim is not None else node.name


def spoken_value(node: Parametrized, parameter: Parameter, inputs: Sequence[Column]) -> str:
    """One value of a tree in the user's units, for people to read: "1.00 year", "Mar 1958"."""
    value = node[parameter.name]
    if node.dim is None or parameter.role in ("variance", "plain"):
        return three_figures(value)
    column = inputs[node.dim]
    return column.format_length(value) if parameter.role == "length" else column.format_value(value)


def _needs_numbers(tree: Kernel, inputs: Sequence[Column] | None) -> bool:
    if inputs is not None:
        return len(inputs) > 1
    return any(isinstance(node, Parametrized) and node.dim for _, node in walk(tree))


def _write(tree: Kernel, node_text: Callable[[Parametrized, list[str]], str], times: str, bracket: str) -> str:
    parts = [_write(child, node_text, times, bracket) for child in tree.children]
    if isinstance(tree, Sum):
        return " + ".join(parts)
    if isinstance(tree, Product):
        pairs = zip(tree.children, parts, strict=True)
        return times.join(bracket.format(part) if isinstance(child, Sum) else part for child, part in pairs)
    return node_text(tree, parts)


def _number(value: float, parameter: Parameter, column: Column | None, exact: bool) -> str:
    if exact:
        return repr(value)
    if column and parameter.role == "position" and column.kind == "time":
        return str(column.decode([value])[0]).removesuffix(".000").removesuffix("T00:00:00")
    suffix = _UNIT_SUFFIXES[column.unit] if column and parameter.role == "length" else ""
    return f"{value:.{_DIGITS}g}{suffix}"
