"""A cycle's second or third harmonic may be its strongest, and a fit then settles on that."""

import math

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout


def harmonics(layout: Layout, theta: Floats, place: int) -> list[Floats]:
    """`theta` with the period at `place` doubled, tripled and halved, and with detail as fine as before."""
    detail = layout.index.get((layout.slots[place].path, "lengthscale"))
    found = []
    for multiple in (2.0, 3.0, 0.5):
        found.append(moved := theta.copy())
        moved[place] += math.log(multiple)
        if detail is not None and layout.slots[detail].parameter.role == "plain":
            moved[detail] -= math.log(multiple)
    return found
