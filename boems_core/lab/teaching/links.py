"""Clicked points as the text of a link, and back."""

import math

from boems_core.base.errors import InputError
from boems_core.lab.teaching.canvas import Canvas


def points_text(canvas: Canvas) -> str:
    return "_".join(f"{x:g}_{y:g}" for x, y in canvas.points)


def points_from_text(text: str) -> list[tuple[float, float]]:
    try:
        numbers = [float(number) for number in text.split("_") if number]
        if not all(math.isfinite(number**2) for number in numbers):
            raise ValueError(text)
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except (ValueError, OverflowError):
        raise InputError("This link is damaged: its points can't be read.") from None
