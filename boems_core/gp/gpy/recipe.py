"""A fitted tree as calls to GPy's constructors, which can be made or printed. Does not import GPy."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple, TypeVar

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.rows import Rows
from boems_core.kernels.covariance import column_variances
from boems_core.kernels.own import OwnFormula
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Sum, calendar_terms, terms

# GPy adds this to the noise when it factorizes.
GPY_JITTER = 1e-8

T = TypeVar("T")


class Call(NamedTuple):
    """`class_name(inputs, **parameters, **options)`, of a class in GPy.kern or in our kernels.py."""

    class_name: str
    parameters: dict[str, float]
    options: dict[str, Any]
    inputs: int = 1


def fold(
    tree: Kernel, make: Callable[[Call], T], plus: Callable[[T, T], T] = add, times: Callable[[T, T], T] = mul
) -> T:
    if isinstance(tree, Base):
        definition = tree.definition
        shape = definition.gpy_arguments(*(tree[parameter.name] for parameter in definition.shape_parameters))
        parameters = {"variance": tree["variance"], **shape}
        own = {"shape": definition.formula.shape} if isinstance(definition.formula, OwnFormula) else {}
        return make(Call(definition.gpy_class, parameters, {"active_dims": [tree.dim or 0], **own}))
    parts = [fold(child, make, plus, times) for child in tree.children]
    if isinstance(tree, ChangePoint):
        step = {"location": tree["location"], "width": tree["width"]}
        gates = [make(Call("Gate", step, {"sign": sign, "active_dims": [tree.dim]})) for sign in (-1, 1)]
        return plus(times(parts[0], gates[0]), times(parts[1], gates[1]))
    return reduce(plus if isinstance(tree, Sum) else times, parts)


def common_noise(variances: Floats, rows: Rows) -> tuple[float, Rows]:
    """GPy has one noise: what all rows have in common. The rows keep the rest as their own."""
    least = float(variances.min())
    return least, replace(rows, own_noise=variances - least if np.ptp(variances) else None)


def model_calls(
    tree: Kernel,
    rows: Rows,
    make: Callable[[Call], T],
    plus: Callable[[T, T], T] = add,
    times: Callable[[T, T], T] = mul,
) -> T:
    """The tree with the rows' error bars. The columns of its calendar terms follow the inputs, in their order."""
    own = [term for term in terms(tree) if term not in calendar_terms(tree)]
    parts, start = [fold(term, make, plus, times) for term in own], rows.x.shape[1]
    for term in calendar_terms(tree):
        if rows.effects:
            variances = column_variances(term, rows.effects).tolist()
            columns = list(range(start, start := start + len(variances)))
            options = {"variances": variances, "ARD": True, "active_dims": columns}
            parts.append(make(Call(term.definition.gpy_class, {}, options, len(columns))))
    if rows.own_noise is not None:
        parts.append(make(Call("ErrorBars", {}, {"variances": rows.own_noise.tolist(), "active_dims": [0]})))
    return reduce(plus, parts)


def gpy_inputs(tree: Kernel, rows: Rows) -> Floats:
    return np.hstack(
        [rows.x, *(rows.effects.columns(term.name, rows.x) for term in calendar_terms(tree) if rows.effects)]
    )
