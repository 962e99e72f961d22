"""A fitted tree as calls to GPy's constructors, which can be made or printed. Does not import GPy."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple, TypeVar

from boems_core.kernels.tree import Base, ChangePoint, Kernel, Sum

# GPy adds this to the noise when it factorizes.
GPY_JITTER = 1e-8

T = TypeVar("T")


class Call(NamedTuple):
    """`class_name(1, **parameters, **options)`, of a class in GPy.kern or in gpy_kernels."""

    class_name: str
    parameters: dict[str, float]
    options: dict[str, Any]


def fold(
    tree: Kernel, make: Callable[[Call], T], plus: Callable[[T, T], T] = add, times: Callable[[T, T], T] = mul
) -> T:
    if isinstance(tree, Base):
        definition = tree.definition
        shape = definition.gpy_arguments(*(tree[parameter.name] for parameter in definition.shape_parameters))
        parameters = {"variance": tree["variance"], **shape}
        return make(Call(definition.gpy_class, parameters, {"active_dims": [tree.dim or 0]}))
    parts = [fold(child, make, plus, times) for child in tree.children]
    if isinstance(tree, ChangePoint):
        step = {"location": tree["location"], "width": tree["width"]}
        gates = [make(Call("Gate", step, {"sign": sign, "active_dims": [tree.dim]})) for sign in (-1, 1)]
        return plus(times(parts[0], gates[0]), times(parts[1], gates[1]))
    return reduce(plus if isinstance(tree, Sum) else times, parts)
