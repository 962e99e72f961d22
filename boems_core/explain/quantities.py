"""Numbers in a sentence: each with its unit and, where it was estimated, its 95% interval."""

import math
import re
from collections.abc import Sequence

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral
from boems_core.data.columns import DAYS_IN_YEAR, Column
from boems_core.gp.likelihoods.interface import Latent
from boems_core.gp.model import Model
from boems_core.gp.observations.transforms import Power
from boems_core.gp.surface import Interval
from boems_core.kernels.tree import ChangePoint, Kernel, Parametrized, map_nodes

_BRACKETED = re.compile(r".+[(\[]([^()\[\]]{1,16})[)\]]\s*")
_TIMES = ("year", "month", "week", "day", "hour", "minute", "second", "millisecond")
_NAMED_FOR_A_UNIT = {name: f"{name}s" for name in _TIMES}
_NAMED_FOR_A_UNIT |= dict.fromkeys(("jd", "mjd", "hjd", "bjd"), "days")
# A rate is told for the longest of these that the data spans twice. In days.
_RATES = {"year": DAYS_IN_YEAR, "month": DAYS_IN_YEAR / 12, "week": 7.0, "day": 1.0, "hour": 1 / 24, "minute": 1 / 1440}
_LOPSIDED = 1.25  # the ratio of an interval's two sides, past which ± would mislead
_MOST_FIGURES = 7


def with_doubt(interval: Interval, unit: str = "") -> str:
    """As "17.3 ± 0.2 days", or "150% (80 to 260%)". `unit` begins with its space."""
    value, lower, upper = interval
    if lower == upper:
        return _rounded(value) + unit
    if max(upper - value, value - lower) > _LOPSIDED * min(upper - value, value - lower):
        digits = 3 + max(0, math.floor(math.log10(abs(value) / (upper - lower) + 1e-9)))
        return f"{numeral(value, digits)}{unit} ({numeral(lower, digits)} to {numeral(upper, digits)})"
    reach = max(interval.reach, abs(value) * 10.0**-_MOST_FIGURES)
    last = math.floor(math.log10(reach / 2))  # two figures of 0.14, and one of 0.26
    if not -9 <= last <= 12:
        return f"{value:.{max(math.floor(math.log10(abs(value) or reach)) - last, 0)}e} ± {reach:.1e}{unit}"
    value, reach = (round(one, -last) + 0.0 for one in (value, reach))
    return f"{value:,.{max(-last, 0)}f} ± {reach:,.{max(-last, 0)}f}{unit}"


def unit_in(name: str) -> str | None:
    """The unit in a column's name such as "CO2 (ppm)", "hours" or "mjd", or None."""
    match = _BRACKETED.fullmatch(name)
    return match[1].strip() if match else _NAMED_FOR_A_UNIT.get(name.lower().removesuffix("s"))


def listed(items: Sequence[str]) -> str:
    """As "a, b and c"."""
    return " and ".join([", ".join(items[:-1]), items[-1]] if items[1:] else items)


def singular(unit: str) -> str:
    return unit.removesuffix("s") if unit in _NAMED_FOR_A_UNIT.values() else unit


def length(column: Column, size: float | Interval) -> str:
    """Along an input: "7.00 days", "17.3 ± 0.2 units of t"."""
    value = size.value if isinstance(size, Interval) else size
    text, factor = column.format_length(value), 1.0
    if column.unit is None:
        unit = f" {unit_in(column.name) or f'units of {column.name}'}"
        text += unit
    else:
        unit = f" {text.split()[-1].removesuffix('s')}s"
        factor = 1 / column.parse_length(f"1{unit}")
    if not isinstance(size, Interval) or size.lower == size.upper:
        return text
    return with_doubt(size.times(factor), unit)


def place(column: Column, coordinate: float) -> str:
    """A coordinate of the input as text. A date speaks for itself, and a bare number needs its input's name."""
    is_bare = column.kind == "number" and column.unit != "years"
    if is_bare and unit_in(column.name) == column.name:
        return f"{column.format_value(coordinate)} {column.name}"
    return f"{column.name} = " * is_bare + column.format_value(coordinate)


def on_rows(times: Floats, location: Interval) -> Interval:
    """A change is dated by the first row after it, unless its place was held. `times` are sorted."""
    if not location.reach:
        return location
    return Interval(*times[np.minimum(np.searchsorted(times, location), len(times) - 1)].tolist())


def dated_tree(model: Model) -> Kernel:
    """The model's tree for people to read, with each change where `on_rows` dates it."""

    def dated(_: object, node: Parametrized) -> Parametrized:
        if not isinstance(node, ChangePoint) or "location" in node.held:
            return node
        times = np.sort(model.dataset.x[model.rows, node.dim])
        return node.with_values({"location": on_rows(times, Interval(node["location"], -math.inf, math.inf)).value})

    return map_nodes(model.tree, dated)


def rate_unit(column: Column, span: float) -> tuple[float, str]:
    """How many coordinates a slope is told for, and the name of that length."""
    if column.unit is None:
        return 1.0, singular(unit_in(column.name) or f"unit of {column.name}")
    days = DAYS_IN_YEAR if column.unit == "years" else 1.0
    name = next((name for name, size in _RATES.items() if span * days >= 2 * size), "minute")
    return _RATES[name] / days, name


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.{2 if abs(value) < 10 else 3}g}"


def felt(model: Model, difference: float) -> float:
    """A difference of the transformed target as the user would feel it: in percent, or at the target's usual level."""
    transform = model.observations.transform
    if transform.multiplies:
        return 100 * math.expm1(min(difference, 20.0))
    if not transform.phrase:
        return difference
    ends = np.array([-0.5, 0.5]) * difference
    if isinstance(transform, Power):  # the usual amount may be 0, so it is the mean that shows a difference
        latent = Latent(ends / model.scaling.y_scale, np.zeros(2))
        low, high = model.noise_model.distribution(model.dataset.x[-2:], latent, None).moments()[0]
    else:
        low, high = transform.inverse(model.scaling.y_mean + ends)
    return float(high - low)


def target_unit(model: Model, is_named: bool = False) -> str:
    """The unit of what is `felt`, after its space. A sentence that `is_named` for the target does not repeat it."""
    if model.observations.transform.multiplies:
        return "%"
    if unit := unit_in(model.dataset.target):
        return " percentage points" if unit == "%" else f" {unit}"
    return "" if is_named else f" in {model.dataset.target}"


def amount(model: Model, difference: float | Interval, is_named: bool = False) -> str:
    """The size of a rise or a fall of the transformed target. The sentence says which it is."""
    unit = target_unit(model, is_named)
    if not isinstance(difference, Interval):
        return _rounded(abs(felt(model, difference))) + unit
    sign = math.copysign(1.0, difference.value)
    return with_doubt(difference.mapped(lambda one: sign * felt(model, one)), unit)


def rate(model: Model, dim: int, slope: Interval, is_named: bool = False) -> str:
    """The size of a slope: "1.52 ± 0.04 ppm per year"."""
    per, name = rate_unit(model.dataset.inputs[dim], float(np.ptp(model.dataset.x[:, dim])))
    return f"{amount(model, slope.times(per), is_named)} per {name}"


def share_of_variance(share: float) -> str:
    if share < 0.001:
        return "under 0.1% of the variance"
    if share > 0.999:
        return "over 99.9% of the variance"
    return f"{share:.{1 if share < 0.1 or share > 0.99 else 0}%} of the variance"


def odds(ratio: float) -> str:
    """In words, the `ratio` of a rival's chance to that of what was found: "3 times as likely"."""
    if ratio > 1.5:
        return f"{numeral(ratio, 2)} times as likely"
    return "about as likely" if ratio > 1 / 1.5 else f"nearly as likely (odds of 1 to {numeral(1 / ratio, 2)})"
