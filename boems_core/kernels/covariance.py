"""A kernel's covariance between any points, written as plainly as its formula.

The likelihood has its own, faster way; this one serves prediction and pictures.
"""

from typing import Protocol

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.kernels.formulas import SAME_ROW, gate
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Sum, calendar_terms


class Effects(Protocol):
    """The columns of the calendar's terms, by the term's name. Nearly all their entries are 0, and the rest 1."""

    def kinds(self, name: str) -> Floats:
        """(m,): for each column, which of the term's variances it has."""

    def columns(self, name: str, x: Floats) -> Floats:
        """(n, m), at inputs in the tree's units."""


def covariance(tree: Kernel, x: Floats, other: Floats | None = None, effects: Effects | None = None) -> Floats:
    """The matrix between the rows of `x` and of `other`. Every parameter must have a value.

    White noise shows only on the diagonal of `x` with itself, when `other` is left out. Without `effects`,
    the calendar's terms are zero.
    """
    same_row = np.eye(len(x), dtype=bool) if other is None else np.zeros((len(x), len(other)), dtype=bool)
    other = x if other is None else other
    matrix = _between(tree, x[:, None, :], other[None, :, :], same_row)
    for term in calendar_terms(tree):
        if effects:
            matrix += (
                effects.columns(term.name, x) * column_variances(term, effects) @ effects.columns(term.name, other).T
            )
    return matrix


def variance(tree: Kernel, x: Floats, white_noise: bool = True, effects: Effects | None = None) -> Floats:
    """The diagonal of `covariance(tree, x)`."""
    diagonal = _between(tree, x, x, np.full(len(x), white_noise))
    for term in calendar_terms(tree):
        if effects:
            diagonal += effects.columns(term.name, x) ** 2 @ column_variances(term, effects)
    return diagonal


def column_variances(term: Base, effects: Effects) -> Floats:
    ratios = [term[parameter.name] for parameter in term.definition.shape_parameters]
    return term["variance"] * term.definition.formula(effects.kinds(term.name), *ratios)[0]


def _between(tree: Kernel, left: Floats, right: Floats, same_row: np.ndarray) -> Floats:
    if isinstance(tree, Base):
        definition = tree.definition
        if definition.is_calendar:
            return np.zeros(same_row.shape)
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
