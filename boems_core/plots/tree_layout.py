"""Where the nodes of a tree go, in pixels: top down, with subtrees pushed together until they touch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from boems_core.kernels.tree import ChangePoint, Kernel, Path

Size = tuple[float, float]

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
