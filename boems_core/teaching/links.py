"""A sketch as the query parameters of a link, and back."""

import math
from collections.abc import Mapping

from boems_core.errors import InputError
from boems_core.reading.samples import load_sample
from boems_core.teaching.building import moved_to, typed
from boems_core.teaching.canvas import Canvas
from boems_core.teaching.sketch import Sketch

LINK_KEYS = ("kernel", "noise", "points", "sample")


def to_link(sketch: Sketch, sample: str | None) -> dict[str, str]:
    """A link can name a `sample`, but can't hold a user's own data: then it has the kernel alone."""
    if not sample and not sketch.canvas.is_drawn:
        sketch = moved_to(sketch, Canvas.drawn())
    link = {"kernel": sketch.text(values=True), "noise": f"{sketch.noise_std:.8g}"}
    if sample:
        return link | {"sample": sample}
    return link | {"points": "_".join(f"{x:g}_{y:g}" for x, y in sketch.canvas.points)}


def from_link(link: Mapping[str, str]) -> Sketch:
    try:
        numbers = [float(text) for text in link.get("points", "").split("_") if text]
        points, noise = list(zip(numbers[::2], numbers[1::2], strict=True)), float(link.get("noise", 0.2))
        if not all(math.isfinite(number**2) for number in (*numbers, noise)) or noise <= 0:
            raise ValueError(noise)
    except (ValueError, OverflowError):
        raise InputError("This link is damaged: its points or its noise can't be read.") from None
    canvas = Canvas.of(load_sample(link["sample"])) if "sample" in link else Canvas.drawn(points)
    sketch = typed(link.get("kernel", "SE"), canvas)
    return sketch.with_noise_std(noise) if "noise" in link else sketch
