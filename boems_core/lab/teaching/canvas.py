"""The observations that a hand-built kernel is tried on: clicked points, or a dataset."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.solvers.subsets import scoring_rows

_MOST_CLICKED = 200
DRAWN_X, DRAWN_Y = (0.0, 10.0), (-4.0, 4.0)
_AHEAD = 0.2
_REACH_OF_A_CLICK = 0.02  # of each axis


@dataclass(frozen=True, eq=False)
class Canvas:
    data: Dataset
    scaling: Scaling
    is_drawn: bool = False
    dim: int = 0
    """The input along which pictures are drawn."""

    @classmethod
    def drawn(cls, points: Iterable[tuple[float, float]] = (), inputs: int = 1) -> "Canvas":
        """Its scaling is fixed, so that adding a point leaves the prior as it is."""
        x, y = np.reshape(sorted(points), (-1, 2)).T
        if len(x) > _MOST_CLICKED:
            raise InputError(f"At most {_MOST_CLICKED} points can be drawn. For more, use a dataset.")
        columns = tuple(Column("x" if inputs == 1 else f"x{dim + 1}") for dim in range(inputs))
        data = Dataset(np.tile(x[:, None], inputs), y, columns, name="Drawn points", time_input=0)
        return cls(data, Scaling(np.full(inputs, 5.0), np.full(inputs, 2.5), 0.0, 1.0), is_drawn=True)

    @classmethod
    def of(cls, dataset: Dataset) -> "Canvas":
        """Of long data, the rows that a search would score."""
        data = dataset.take(scoring_rows(dataset))
        numbers = (dim for dim, column in enumerate(data.inputs) if column.kind != "category")
        return cls(data, Scaling.of(data), dim=data.time_input or next(numbers, 0))

    @property
    def column(self) -> Column:
        return self.data.inputs[self.dim]

    @property
    def points(self) -> list[tuple[float, float]]:
        return list(zip(self.data.x[:, 0].tolist(), self.data.y.tolist(), strict=True))

    def along(self, dim: int) -> "Canvas":
        return replace(self, dim=dim)

    def ends(self, dim: int) -> tuple[float, float]:
        if self.is_drawn:
            return DRAWN_X
        low, high = self.data.x[:, dim].min(), self.data.x[:, dim].max()
        return float(low), float(high + _AHEAD * (high - low) * (dim == self.data.time_input))

    def grid(self, count: int, longest: float = np.inf) -> Floats:
        """Rows that cross the picture, or its last stretch of this length. Other inputs stay typical."""
        low, high = self.ends(self.dim)
        along = np.linspace(max(low, high - longest), high, count)
        if self.column.kind == "category":
            along = np.arange(low, high + 1)
        typical = self.scaling.x_mean if self.is_drawn else np.quantile(self.data.x, 0.5, 0, method="lower")
        return np.where(np.arange(len(typical)) == self.dim, along[:, None], typical)

    def clicked(self, x: float, y: float) -> "Canvas":
        """A click on a point removes it, and anywhere else adds one."""
        apart = [np.hypot((x - a) / np.ptp(DRAWN_X), (y - b) / np.ptp(DRAWN_Y)) for a, b in self.points]
        points = self.points
        if apart and min(apart) < _REACH_OF_A_CLICK:
            del points[np.argmin(apart)]
        else:
            points.append((round(x, 2), round(y, 2)))
        return Canvas.drawn(points)


def points_text(canvas: Canvas) -> str:
    """For a link."""
    return "_".join(f"{x:g}_{y:g}" for x, y in canvas.points)


def points_from_text(text: str) -> list[tuple[float, float]]:
    try:
        numbers = [float(number) for number in text.split("_") if number]
        if not all(math.isfinite(number**2) for number in numbers):
            raise ValueError(text)
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except (ValueError, OverflowError):
        raise InputError("This link is damaged: its points can't be read.") from None
