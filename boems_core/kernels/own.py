"""A base kernel's definition from a user's formula alone. Its derivatives are taken numerically."""

import inspect
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError, NumericalError
from boems_core.kernels.definitions import BaseKernel, Parameter
from boems_core.kernels.formulas import Shaped

# In a parameter's logarithm. It is small because a wave's phase may run into the thousands.
_STEP = 1e-6
# Smaller values would make denormal numbers, which slow a factorization.
_NEGLIGIBLE = 1e-26
_LENGTHS = ("lengthscale", "period")
_RESERVED = ("variance", "noise", "offset", "location", "input", "hold", "shape")


@dataclass(frozen=True)
class OwnFormula:
    """It raises NumericalError at values where the user's formula fails, so that only a fit there is lost."""

    name: str
    shape: Callable[..., Floats]

    def __call__(self, distance: Floats, *values: float) -> Shaped:
        def moved(place: int, step: float) -> Floats:
            return self._at(distance, [value * math.exp(step * (i == place)) for i, value in enumerate(values)])

        def derivatives() -> tuple[Floats, ...]:
            return tuple((moved(i, _STEP) - moved(i, -_STEP)) / (2 * _STEP) for i in range(len(values)))

        return self._at(distance, values), derivatives

    def _at(self, distance: Floats, values: Collection[float]) -> Floats:
        try:
            with np.errstate(all="ignore"):
                value = np.asarray(self.shape(distance, *values), dtype=float)
        except Exception as error:
            raise NumericalError(f"the formula of {self.name} raised {type(error).__name__}: {error}") from error
        if not np.isfinite(value).all():
            raise NumericalError(f"the formula of {self.name} gave no finite number")
        return np.where(np.abs(value) < _NEGLIGIBLE, 0.0, value)


def own_kernel(
    name: str, shape: Callable[..., Floats], title: str, lengths: Collection[str] | None, smoothness: float
) -> BaseKernel:
    names = _parameter_names(name, shape)
    lengths = [one for one in names if one in _LENGTHS] if lengths is None else list(lengths)
    if unknown := [one for one in lengths if one not in names]:
        raise InputError(f"The formula of {name} has no parameter '{unknown[0]}'. It has: {', '.join(names)}.")
    if "period" in names and "period" not in lengths:
        raise InputError(f"The period of {name} is a length. Name it in lengths too.")
    if not smoothness > 0:
        raise InputError(f"The smoothness of {name} must be above 0: 0.5 for a random walk, inf for SE.")
    _check_covariance(name, shape, len(names))
    meanings = {"period": "The length of one cycle.", "lengthscale": "How far it takes the function to change."}
    return BaseKernel(
        name,
        title,
        OwnFormula(name, shape),
        tuple(Parameter(one, "length" if one in lengths else "plain", meanings.get(one, "")) for one in names),
        rf"v\,\mathrm{{{name}}}(d)",
        "FromFormula",
        lambda *values: dict(zip(names, values, strict=True)),
        smoothness=smoothness,
    )


def _parameter_names(name: str, shape: Callable[..., Floats]) -> list[str]:
    try:
        parameters = list(inspect.signature(shape).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    if not parameters or any(one.kind is not one.POSITIONAL_OR_KEYWORD for one in parameters):
        raise InputError(f"The formula of {name} must be a function such as def cosine(distance, period).")
    for one in parameters[1:]:
        if one.name in _RESERVED or not re.fullmatch("[a-z_]+", one.name):
            raise InputError(
                f"A parameter of {name} can't be called '{one.name}'. Use lower-case letters, and none of "
                f"{', '.join(_RESERVED)}. Every kernel gets a variance without asking."
            )
    return [one.name for one in parameters[1:]]


def _check_covariance(name: str, shape: Callable[..., Floats], count: int) -> None:
    x = np.linspace(0, 2, 40) ** 2
    distance = np.abs(x[:, None] - x)
    try:
        with np.errstate(all="ignore"):
            matrix = np.asarray(shape(distance, *[1.0] * count), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The formula of {name} must work on an array of distances ({error}). Use NumPy.") from error
    if matrix.shape != distance.shape or not np.isfinite(matrix).all():
        raise InputError(f"The formula of {name} must give a finite number for each distance, 0 included.")
    if not np.allclose(np.diag(matrix), 1):
        raise InputError(f"The formula of {name} must give 1 at distance 0, not {matrix[0, 0]:g}. Divide it by that.")
    if np.linalg.eigvalsh(matrix)[0] < -1e-8:
        raise InputError(f"The formula of {name} is no covariance: its matrix has a negative eigenvalue. Check it.")
