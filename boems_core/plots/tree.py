"""A kernel as a tree, coloured by base kernel.

The nodes are rounded bars: unlike markers they take the shape of their label, scale with the panel, and
shrink their text to fit.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import plotly.graph_objects as go

from boems_core.data.columns import Column
from boems_core.explain.quantities import dated_tree
from boems_core.gp.model import Model
from boems_core.kernels.definitions import CHANGEPOINT_TITLE
from boems_core.kernels.printing import kernel_text, node_label, spoken_value
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Parametrized, Path, Sum, walk
from boems_core.plots.theme import MARKED, MUTED, escape, kernel_color, text_on, translucent
from boems_core.plots.traces import figure, shortened

Size = tuple[float, float]
Label = tuple[str, str]
"""A node's name, and a second line that may be empty."""

_MARGIN = 7.0
_HALO = 4.0
_HOVER_LETTERS = 60
_READABLE_SCALE = 0.8
_SMALLEST_SCALE = 0.65

_SIBLING_GAP = 8.0
_COUSIN_GAP = 16.0
_STACK_GAP = 2.0


@dataclass(frozen=True)
class Box:
    """`x` is its middle, and `top` counts downwards. A `stacked` leaf hangs under its sibling."""

    path: Path
    x: float
    top: float
    width: float
    height: float
    stacked: bool = False

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2

    @property
    def bottom(self) -> float:
        return self.top + self.height


class _Arrangement(NamedTuple):
    level_gap: float
    stack: int = 1
    with_values: bool = False
    name_letters: int = 11


# From the roomiest to the most compact.
_ARRANGEMENTS = (
    _Arrangement(34, with_values=True),
    _Arrangement(20, with_values=True),
    _Arrangement(22),
    *(_Arrangement(14, stack) for stack in (1, 2, 3, 4, 5, 7, 10)),
)
_LAST_RESORT = _Arrangement(10, stack=5, name_letters=5)


def tree_figure(
    tree: Kernel, inputs: Sequence[Column] | None = None, highlight: Iterable[Path] = (), panel: Size = (450, 280)
) -> go.Figure:
    """`tree` is in the units of `inputs`, and may lack values. The subtrees at `highlight` get a halo.

    The layout suits a `panel` of about that many pixels, and scales with the real one.
    """
    nodes = dict(walk(tree))
    labels, boxes = _arrange(nodes, inputs, panel)
    roots = tuple(highlight)
    marked = [box for box in boxes if any(box.path[: len(root)] == root for root in roots)]

    def node_bars(chosen: list[Box], radius: int | str, font_size: int) -> dict[str, Any]:
        colors = [_color(nodes[box.path]) for box in chosen]
        return _bars(chosen) | {
            "marker": {"color": colors, "cornerradius": radius, "line": {"width": 0}},
            "text": [_markup(labels[box.path]) for box in chosen],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": [text_on(color) for color in colors], "size": font_size},
            "customdata": [path_code(box.path) for box in chosen],
            "hovertext": [_hover(nodes[box.path], inputs) for box in chosen],
            "hoverinfo": "text",
        }

    halo = {"color": translucent(MARKED, 0.15), "cornerradius": 10, "line": {"color": MARKED, "width": 2}}
    traces = [
        _edges(boxes),
        _bars(marked, _HALO) | {"marker": halo, "hoverinfo": "skip"},
        node_bars([box for box in boxes if isinstance(nodes[box.path], Parametrized)], 7, 14),
        node_bars([box for box in boxes if not isinstance(nodes[box.path], Parametrized)], "50%", 17),
    ]
    return figure(traces, **_frame(boxes, panel))


def model_tree_figure(model: Model, panel: Size = (450, 280)) -> go.Figure:
    """The tree of a fitted `model`, with each change dated as its sentence dates it."""
    return tree_figure(dated_tree(model), model.dataset.inputs, panel=panel)


def path_code(path: Path) -> str:
    """What a node carries as its `customdata`."""
    return "/" + "/".join(map(str, path))


def path_from_code(code: str) -> Path:
    """The path of a clicked node, from its `customdata`."""
    return tuple(int(position) for position in code.split("/") if position)


def _arrange(
    nodes: dict[Path, Kernel], inputs: Sequence[Column] | None, panel: Size
) -> tuple[dict[Path, Label], list[Box]]:
    """The first arrangement that is readable, or else the one that needs the least shrinking."""
    numbered = any(isinstance(node, Parametrized) and node.dim for node in nodes.values())
    tried: list[tuple[float, dict[Path, Label], list[Box]]] = []
    for arrangement in (*_ARRANGEMENTS, _LAST_RESORT):
        enough = _SMALLEST_SCALE if arrangement is _LAST_RESORT else _READABLE_SCALE
        if any(scale >= enough for scale, _, _ in tried):
            break
        labels = {path: _label(node, inputs, numbered, arrangement) for path, node in nodes.items()}
        sizes = {path: _size(nodes[path], label) for path, label in labels.items()}
        boxes = lay_out(nodes[()], sizes, arrangement.level_gap, arrangement.stack)
        tried.append((_scale(boxes, panel), labels, boxes))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _scale(boxes: list[Box], panel: Size) -> float:
    left, right, bottom = extent(boxes)
    return min(panel[0] / (right - left + 2 * _MARGIN), panel[1] / (bottom + 2 * _MARGIN))


def _label(node: Kernel, inputs: Sequence[Column] | None, numbered: bool, arrangement: _Arrangement) -> Label:
    if not isinstance(node, Parametrized):
        return "+" if isinstance(node, Sum) else "×", ""
    if inputs is None or node.dim is None:
        return node_label(node, numbered), ""
    if len(inputs) > 1:
        return node.name, shortened(inputs[node.dim].name, arrangement.name_letters)
    # The value that says most: a period, a lengthscale or the place of a change.
    role = "length" if isinstance(node, Base) else "position"
    telling = [p for p in node.parameters if p.role == role and node.get(p.name) is not None]
    return node.name, spoken_value(node, telling[0], inputs) if arrangement.with_values and telling else ""


def _size(node: Kernel, label: Label) -> Size:
    if not isinstance(node, Parametrized):
        return 26.0, 26.0
    name, detail = label
    return 14.0 + max(9.5 * len(name), 5.8 * len(detail), 20.0), 40.0 if detail else 26.0


def _markup(label: Label) -> str:
    name, detail = label
    return f"<b>{name}</b>" + (f'<br><span style="font-size:12px">{escape(detail)}</span>' if detail else "")


def _color(node: Kernel) -> str:
    return kernel_color(node.name) if isinstance(node, Parametrized) else MUTED


def _hover(node: Kernel, inputs: Sequence[Column] | None) -> str:
    if not isinstance(node, Parametrized):
        meaning = "Sum: independent parts, added" if isinstance(node, Sum) else "Product: each shapes the rest"
        return f"<b>{meaning}</b><br>{escape(shortened(kernel_text(node, inputs), _HOVER_LETTERS))}"
    lines = [f"<b>{node.definition.title if isinstance(node, Base) else CHANGEPOINT_TITLE}</b>"]
    if inputs is not None and node.dim is not None:
        lines.append(f"on {escape(shortened(inputs[node.dim].name, _HOVER_LETTERS))}")
    for parameter in node.parameters:
        if (value := node.get(parameter.name)) is not None:
            spoken = f"{value:.3g}" if inputs is None else spoken_value(node, parameter, inputs)
            lines.append(f"{parameter.name} {spoken}" + (" (held)" if parameter.name in node.held else ""))
    return "<br>".join(lines)


def _bars(boxes: list[Box], padding: float = 0.0) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "base": [box.left - padding for box in boxes],
        "x": [box.width + 2 * padding for box in boxes],
        "y": [-(box.top + box.height / 2) for box in boxes],
        "width": [box.height + 2 * padding for box in boxes],
    }


def _edges(boxes: list[Box]) -> dict[str, Any]:
    by_path = {box.path: box for box in boxes}
    x: list[float | None] = []
    y: list[float | None] = []
    for box in boxes:
        if box.path and not box.stacked:
            parent = by_path[box.path[:-1]]
            elbow = (parent.bottom + box.top) / 2
            x += [parent.x, parent.x, box.x, box.x, None]
            y += [-parent.bottom, -elbow, -elbow, -box.top, None]
    line = {"color": MUTED, "width": 1.5}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def _frame(boxes: list[Box], panel: Size) -> dict[str, Any]:
    left, right, bottom = extent(boxes)
    # A small tree is not blown up to fill the panel.
    width, height = (side / min(_scale(boxes, panel), 1.2) for side in panel)
    hidden = {"visible": False, "fixedrange": True}
    return {
        "xaxis": hidden | {"range": [(left + right - width) / 2, (left + right + width) / 2]},
        "yaxis": hidden | {"range": [-(bottom + height) / 2, (height - bottom) / 2], "scaleanchor": "x"},
        "barmode": "overlay",
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "dragmode": False,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
    }


def lay_out(tree: Kernel, sizes: Mapping[Path, Size], level_gap: float, stack: int) -> list[Box]:
    """A box for each node. Up to `stack` neighbouring leaves of one parent share a column."""

    def place(node: Kernel, path: Path, top: float) -> list[Box]:
        own = Box(path, 0.0, top, *sizes[path])
        below = own.bottom + level_gap
        placed: list[Box] = []
        heads = []
        for column in _columns(node, stack):
            if len(column) == 1:
                part = place(node.children[column[0]], (*path, column[0]), below)
            else:
                part = _stacked([(*path, position) for position in column], sizes, below)
            heads.append(_clearance(placed, part, level_gap))
            placed += _shifted(part, heads[-1])
        return [own, *_shifted(placed, -(heads[0] + heads[-1]) / 2)] if heads else [own]

    return place(tree, (), 0.0)


def extent(boxes: list[Box]) -> tuple[float, float, float]:
    """The left edge, the right edge and the bottom."""
    return min(b.left for b in boxes), max(b.right for b in boxes), max(b.bottom for b in boxes)


def _columns(node: Kernel, stack: int) -> list[list[int]]:
    columns: list[list[int]] = []
    for is_leaf, group in groupby(range(len(node.children)), lambda i: not node.children[i].children):
        run = list(group)
        # The two sides of a changepoint must stay left and right.
        height = stack if is_leaf and not isinstance(node, ChangePoint) else 1
        columns += [run[start : start + height] for start in range(0, len(run), height)]
    return columns


def _stacked(paths: list[Path], sizes: Mapping[Path, Size], top: float) -> list[Box]:
    width = max(sizes[path][0] for path in paths)
    boxes: list[Box] = []
    for path in paths:
        boxes.append(Box(path, 0.0, top, width, sizes[path][1], stacked=bool(boxes)))
        top = boxes[-1].bottom + _STACK_GAP
    return boxes


def _clearance(placed: list[Box], part: list[Box], level_gap: float) -> float:
    """How far right `part` must move. The gap above a box, where its edge runs, counts as its own."""
    return max(
        (
            old.right - new.left + (_SIBLING_GAP if old.path[:-1] == new.path[:-1] else _COUSIN_GAP)
            for old in placed
            for new in part
            if old.top - level_gap < new.bottom and new.top - level_gap < old.bottom
        ),
        default=0.0,
    )


def _shifted(boxes: list[Box], distance: float) -> list[Box]:
    return [replace(box, x=box.x + distance) for box in boxes]
