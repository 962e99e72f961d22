"""Hyperpriors, in standardized units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from boems_core.base.errors import InputError
from boems_core.kernels.definitions import BASE_KERNELS, CALENDAR_TERMS, CHANGEPOINT, CHANGEPOINT_PARAMETERS, Parameter

NOISE = Parameter("noise", "variance", "The variance of what the kernel does not explain.")

PriorTable = Mapping[str, Sequence[float]]
"""(median, sd of the log) by "parameter" or "KERNEL.parameter"; (mean, sd) for a position."""

_WIDE: PriorTable = {
    "variance": (0.4, 2.5),
    "lengthscale": (0.7, 1.75),
    "alpha": (1.0, 2.0),
    "PER.lengthscale": (1.0, 1.0),
    "DAMP.variance": (3.0, 2.5),
    "DAMP.lengthscale": (30.0, 1.2),
    "period": (0.3, 1.5),
    "noise": (0.01, 3.0),
    "offset": (0.0, 2.0),
    "contrast": (0.5, 1.5),
    "location": (0.0, 1.0),
    "width": (0.02, 1.2),
    "HOL.variance": (0.1, 2.5),
    "EVT.variance": (0.3, 2.5),
    "DOM.variance": (0.001, 2.5),
    "DOY.variance": (1.0, 2.5),
    "shared": (1.0, 1.5),
    "EVT.shared": (1.0, 3.0),
    "around": (0.1, 1.5),
    "within": (0.01, 2.5),
    "ends": (5.0, 2.5),
}
PRIOR_SETS: dict[str, PriorTable] = {
    "wide": _WIDE,
    "narrow": {
        **_WIDE,
        "variance": (0.4, 1.0),
        "lengthscale": (0.1, 1.0),
        "alpha": (0.05, 0.71),
        "PER.lengthscale": (2.0, 0.71),
        "period": (0.1, 0.71),
        "noise": (0.01, 0.32),
        "offset": (0.0, 1.0),
    },
    "forecasting": {
        **_WIDE,
        "variance": (0.2, 1.5),
        "LIN.variance": (0.1, 1.5),
        "lengthscale": (2.0, 1.2),
        "MAT12.lengthscale": (2.0, 1.5),
        "alpha": (1.0, 1.5),
        "noise": (0.1, 2.0),
    },
}
_STEP_BELOW_UPPER_END = 4.0  # standard deviations
# For the parameters of a kernel that no table mentions.
_BY_ROLE = {"length": "lengthscale", "position": "offset", "plain": "alpha", "variance": "variance"}


@dataclass(frozen=True)
class Priors:
    entries: tuple[tuple[str, tuple[float, float]], ...]

    @cached_property
    def _table(self) -> dict[str, tuple[float, float]]:
        return dict(self.entries)

    def normal(self, kernel: str, parameter: Parameter) -> tuple[float, float]:
        """The mean and standard deviation in the space that is optimized."""
        keys = (f"{kernel}.{parameter.name}", parameter.name, _BY_ROLE[parameter.role])
        centre, spread = next(self._table[key] for key in keys if key in self._table)
        return (centre if parameter.role == "position" else math.log(centre)), spread


def priors_from(choice: str | PriorTable) -> Priors:
    """A named set, or the wide set with the given entries in place of its own."""
    if isinstance(choice, str):
        if choice not in PRIOR_SETS:
            raise InputError(f"There are no priors called '{choice}'. Choose from {', '.join(PRIOR_SETS)}.")
        choice = PRIOR_SETS[choice]
    return Priors(tuple((key, _checked(key, pair)) for key, pair in {**_WIDE, **choice}.items()))


def reaching_down_to(priors: Priors, step: float) -> Priors:
    """Lengthscale priors with the same upper end, widened if need be until one step of time is plausible."""

    def widened(median: float, spread: float) -> tuple[float, float]:
        upper = math.log(median) + spread
        spread = max(spread, (upper - math.log(step)) / _STEP_BELOW_UPPER_END)
        return math.exp(upper - spread), spread

    lengthscales = ["lengthscale", *(f"{name}.lengthscale" for name, kind in BASE_KERNELS.items() if kind.is_drift)]
    return Priors(tuple((k, widened(*pair) if k in lengthscales else pair) for k, pair in priors.entries))


def _checked(key: str, pair: Sequence[float]) -> tuple[float, float]:
    owners = {name: definition.parameters for name, definition in (BASE_KERNELS | CALENDAR_TERMS).items()}
    owners |= {CHANGEPOINT: CHANGEPOINT_PARAMETERS}
    known = {"noise": NOISE}
    known |= {name: p for owner, group in owners.items() for p in group for name in (p.name, f"{owner}.{p.name}")}
    if key not in known:
        raise InputError(f"The priors name '{key}', which is no parameter. Use names such as 'PER.period'.")
    try:
        centre, spread = map(float, pair)
    except (TypeError, ValueError):
        centre = spread = math.nan
    if not (0 < spread < math.inf and math.isfinite(centre) and (centre > 0 or known[key].role == "position")):
        raise InputError(f"The prior for '{key}' must be two positive numbers: a median and a spread.")
    return centre, spread
