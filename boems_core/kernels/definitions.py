"""The table of base kernels. A new one takes a formula and an entry here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from boems_core.kernels import exponentials, formulas
from boems_core.kernels.exponentials import Form
from boems_core.kernels.formulas import Shaped

# How a value changes with the units of the data. All but a position are positive and fitted as logs.
Role = Literal["variance", "length", "position", "plain"]


@dataclass(frozen=True)
class Parameter:
    name: str
    role: Role
    meaning: str


@dataclass(frozen=True)
class BaseKernel:
    """k = variance · formula(|x − x′|), or variance · formula(x) · formula(x′) if it is not `stationary`.

    One that takes the calendar is a sum of effects: k = variance · Σ formula(kind of column j) · cⱼ(x) · cⱼ(x′).
    The rest of the code asks a kernel for these traits, never for its name.
    """

    name: str
    title: str
    formula: Callable[..., Shaped]
    shape_parameters: tuple[Parameter, ...]
    latex: str
    gpy_class: str
    """A class in GPy.kern or in gp/gpy/kernels.py."""
    gpy_arguments: Callable[..., dict[str, float]]
    """That class's arguments besides the variance, each a product of powers of the shape parameters."""
    takes: Literal["number", "category", "nothing", "calendar"] = "number"
    stationary: bool = True
    smoothness: float = math.inf
    """Matérn's ν: its functions have every derivative below this order. White noise has 0."""
    many_scales: bool = False
    """Whether it mixes lengthscales, and so remembers far beyond its own."""
    slope_memory: float | None = None
    """If it forgets its slope long before its level: over what share of its lengthscale."""
    merges: tuple[str, float] | None = None
    """If two of it on one input multiply to a third: the parameter, and the power of it that adds up."""
    form: Form | None = None
    """It as a sum of damped waves. Without one, the state-space solver takes it as columns, if it is smooth."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (VARIANCE, *self.shape_parameters)

    @cached_property
    def is_cycle(self) -> bool:
        """Whether it has a parameter called `period`, after which it repeats."""
        return any(parameter.name == "period" for parameter in self.shape_parameters)

    @cached_property
    def is_drift(self) -> bool:
        """Whether it wanders without repeating, and forgets over its `lengthscale`."""
        has_length = any((p.name, p.role) == ("lengthscale", "length") for p in self.shape_parameters)
        return has_length and self.stationary and not self.is_cycle

    @property
    def is_gaussian(self) -> bool:
        """Whether its exponent is the squared distance, so that a product over inputs needs one exponential."""
        return self.merges == ("lengthscale", -2.0)

    @property
    def is_rough(self) -> bool:
        return self.is_drift and self.smoothness < 2

    @property
    def is_line(self) -> bool:
        return not self.stationary

    @property
    def is_category(self) -> bool:
        return self.takes == "category"

    @property
    def is_calendar(self) -> bool:
        return self.takes == "calendar"

    @property
    def is_noise(self) -> bool:
        return self.smoothness == 0

    @property
    def is_level(self) -> bool:
        return self.takes == "nothing" and not self.is_noise

    @property
    def has_rank_one(self) -> bool:
        return self.is_line or self.is_level


VARIANCE = Parameter("variance", "variance", "How far the function strays from zero, squared.")
_LENGTHSCALE = Parameter("lengthscale", "length", "How far you must move before the function changes.")


def _same_lengthscale(lengthscale: float) -> dict[str, float]:
    return {"lengthscale": lengthscale}


_DEFINITIONS = (
    BaseKernel(
        "SE",
        "Squared exponential: smooth variation",
        formulas.squared_exponential,
        (_LENGTHSCALE,),
        r"v \exp\left(-\frac{d^2}{2\ell^2}\right)",
        "RBF",
        _same_lengthscale,
        merges=("lengthscale", -2.0),
        form=exponentials.Fitted(formulas.squared_exponential),
    ),
    BaseKernel(
        "RQ",
        "Rational quadratic: smooth variation on several scales",
        formulas.rational_quadratic,
        (_LENGTHSCALE, Parameter("alpha", "plain", "Small values mix many scales; large ones give SE.")),
        r"v \left(1 + \frac{d^2}{2\alpha\ell^2}\right)^{-\alpha}",
        "RatQuad",
        lambda lengthscale, alpha: {"lengthscale": lengthscale * alpha**0.5, "power": alpha},
        many_scales=True,
        form=exponentials.Fitted(formulas.rational_quadratic),
    ),
    BaseKernel(
        "PER",
        "Periodic: a cycle that repeats exactly",
        formulas.periodic,
        (
            Parameter("lengthscale", "plain", "Small values allow detail within a cycle; large give a sine."),
            Parameter("period", "length", "The length of one cycle."),
        ),
        r"v \exp\left(-\frac{2\sin^2(\pi d/p)}{\ell^2}\right)",
        "StdPeriodic",
        lambda lengthscale, period: {"lengthscale": lengthscale / 2, "period": period},
        form=exponentials.periodic,
    ),
    BaseKernel(
        "LIN",
        "Linear: a straight line, or growth in a factor's size",
        formulas.linear,
        (Parameter("offset", "position", "Where every line crosses zero."),),
        r"v\,(x - c)(x' - c)",
        "OffsetLinear",
        lambda offset: {"offset": offset},
        stationary=False,
    ),
    BaseKernel(
        "MAT12",
        "Matérn ½: rough variation, like a random walk",
        formulas.matern12,
        (_LENGTHSCALE,),
        r"v \exp\left(-\frac{d}{\ell}\right)",
        "Exponential",
        _same_lengthscale,
        smoothness=0.5,
        merges=("lengthscale", -1.0),
        form=exponentials.matern12,
    ),
    BaseKernel(
        "MAT32",
        "Matérn 3/2: fairly rough variation",
        formulas.matern32,
        (_LENGTHSCALE,),
        r"v \left(1 + \frac{\sqrt3 d}{\ell}\right) \exp\left(-\frac{\sqrt3 d}{\ell}\right)",
        "Matern32",
        _same_lengthscale,
        smoothness=1.5,
        form=exponentials.matern32,
    ),
    BaseKernel(
        "MAT52",
        "Matérn 5/2: fairly smooth variation",
        formulas.matern52,
        (_LENGTHSCALE,),
        r"v \left(1 + \frac{\sqrt5 d}{\ell} + \frac{5d^2}{3\ell^2}\right) e^{-\sqrt5 d/\ell}",
        "Matern52",
        _same_lengthscale,
        smoothness=2.5,
        form=exponentials.matern52,
    ),
    BaseKernel(
        "DAMP",
        "Damped trend: a slope that fades, at a level that stays",
        formulas.damped_trend,
        (Parameter("lengthscale", "length", "How far the level lasts. A slope lasts a hundredth of that."),),
        r"\frac{v}{99} \left(100\,e^{-d/\ell} - e^{-100 d/\ell}\right)",
        "DampedTrend",
        _same_lengthscale,
        smoothness=1.5,
        slope_memory=formulas.SLOPE_MEMORY,
        form=exponentials.damped_trend,
    ),
    BaseKernel("C", "Constant: a level", formulas.constant, (), "v", "Bias", dict, takes="nothing"),
    BaseKernel(
        "WN",
        "White noise: independent in every row",
        formulas.white,
        (),
        r"v\,\delta_{ij}",
        "White",
        dict,
        takes="nothing",
        smoothness=0.0,
        form=exponentials.white,
    ),
    BaseKernel(
        "CAT",
        "Category: tells equal from different",
        formulas.categorical,
        (Parameter("contrast", "plain", "Near zero all categories act alike; large, each is on its own."),),
        r"v \exp\left(-c\,[x \ne x']\right)",
        "Categorical",
        lambda contrast: {"contrast": contrast},
        takes="category",
        merges=("contrast", 1.0),
    ),
)
BASE_KERNELS = {definition.name: definition for definition in _DEFINITIONS}


def _calendar_term(name: str, title: str, *ratios: tuple[str, str]) -> BaseKernel:
    parameters = tuple(Parameter(ratio, "plain", meaning) for ratio, meaning in ratios)
    latex = r"v \sum_j w_j\,c_j(x)\,c_j(x')"
    return BaseKernel(name, title, formulas.by_kind, parameters, latex, "Linear", dict, takes="calendar")


_AROUND = ("around", "The variance of the days before and after, over that of the day itself.")
_SHARED = ("shared", "The variance of what all have in common, over each one's.")
HOLIDAYS = _calendar_term("HOL", "Holidays: an effect for each", _SHARED, _AROUND)
EVENTS = _calendar_term("EVT", "Events: an effect for each of your own", _AROUND, _SHARED)
MONTH_DAYS = _calendar_term(
    "DOM", "Day of the month: an effect for each", ("ends", "The variance of a month's ends, over another day's.")
)
YEAR_DAYS = _calendar_term(
    "DOY",
    "The same dates each year: an effect for each run of them",
    ("within", "The variance of one date within a run, over the run's."),
)
CALENDAR_TERMS = {definition.name: definition for definition in (HOLIDAYS, EVENTS, MONTH_DAYS, YEAR_DAYS)}
"""They are only ever added to a kernel, never multiplied or put inside a changepoint."""


def definition_of(name: str) -> BaseKernel:
    return BASE_KERNELS.get(name) or CALENDAR_TERMS[name]


Trait = Callable[[BaseKernel], bool]


def first_that(trait: Trait) -> str:
    """The name of the first base kernel that has the trait."""
    return next(name for name, definition in BASE_KERNELS.items() if trait(definition))


CHANGEPOINT = "CP"
CHANGEPOINT_TITLE = "Changepoint: one kernel gives way to another"
CHANGEPOINT_PARAMETERS = (
    Parameter("location", "position", "Where the first kernel gives way to the second."),
    Parameter("width", "length", "How gradual the change is."),
)
