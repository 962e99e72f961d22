"""A kernel's covariance between any points, written as plainly as its formula.

The likelihood has its own, faster way; this one serves prediction and pictures.
"""

import numpy as np

from boems_core.arrays import Floats
from boems_core.kernels.formulas import SAME_ROW, gate
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Sum


def covariance(tree: Kernel, x: Floats, other: Floats | None = None) -> Floats:
    """The matrix between the rows of `x` and of `other`. Every parameter must have a value.

    White noise shows only on the diagonal of `x` with itself, when `other` is left out.
    """
    same_row = np.eye(len(x), dtype=bool) if other is None else np.zeros((len(x), len(other)), dtype=bool)
    return _between(tree, x[:, None, :], (x if other is None else other)[None, :, :], same_row)


def variance(tree: Kernel, x: Floats, white_noise: bool = True) -> Floats:
    """The diagonal of `covariance(tree, x)`."""
    return _between(tree, x, x, np.full(len(x), white_noise))


def _between(tree: Kernel, left: Floats, right: Floats, same_row: np.ndarray) -> Floats:
    if isinstance(tree, Base):
        definition = tree.definition
        values = [tree[parameter.name] for parameter in definition.shape_parameters]
        if tree.dim is None:
            shape = definition.formula(np.where(same_row, SAME_ROW, 0.0), *values)[0]
        elif definition.stationary:
            shape = definition.formula(np.abs(left[..., tree.dim] - right[..., tree.dim]), *values)[0]
        else:
            features = [definition.formula(x[..., tree.dim], *values)[0] for x in (left, right)]
            shape = features[0] * features[1]
        return tree["variance"] * shape

    parts = (_between(child, left, right, same_row) for child in tree.children)
    if isinstance(tree, ChangePoint):
        before, after = (
            part * side_weight(tree, left, side) * side_weight(tree, right, side) for side, part in enumerate(parts)
        )
        return before + after
    total = next(parts)
    for part in parts:
        total = total + part if isinstance(tree, Sum) else total * part
    return total


def side_weight(node: ChangePoint, x: Floats, side: int) -> Floats:
    """How much a changepoint's first (0) or second (1) kernel counts at each point."""
    return gate(x[..., node.dim], node["location"], node["width"], after=bool(side))[0]
