"""A Python script that rebuilds a model in GPy, and needs nothing of ours."""

import inspect
from collections.abc import Callable
from dataclasses import astuple, replace
from importlib.resources import files
from pprint import pformat
from textwrap import dedent

import numpy as np

from boems_core.base.limits import MAX_HORIZON, UNRELATED
from boems_core.gp.gpy.recipe import GPY_JITTER, Call, common_noise, model_calls
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.model import Model
from boems_core.gp.observations.effects import GROUPS
from boems_core.kernels.tree import calendar_terms

_SCRIPT = '''\
"""A Gaussian process found by BOEMS, rebuilt in GPy. `predict` works in the data's own units."""

import GPy
import numpy as np
{own_kernels}{formulas}
# A date is in decimal years if the data is monthly or coarser, and else in days since 1970.
# A category is its place among its levels.
INPUTS = {inputs}
TARGET = {target!r}
X_MEAN, X_SCALE = np.array({x_mean}), np.array({x_scale})
BLANK_AT = np.array({blank_at})  # a blank among names lies far from them all
WARPS = {warps}  # for each input with a long tail: its place, centre, width and median
POSITIONS = {positions}  # for a table's category, where its levels lie
Y_MEAN, Y_SCALE = {y_mean!r}, {y_scale!r}

# Each row has the inputs and then the target.{part}
ROWS = np.array(
{rows}
)
# For each holiday, event or day of the month: the whole days or months that it marks, up to {years} years ahead.
MARKED = {marked}
# The times and the values of a pattern that it borrowed from other groups, as far ahead. ROWS are without it.
BORROWED = {borrowed}


def inputs(x):
    x = np.array(x, dtype=float).reshape(-1, len(INPUTS))
    for place, centre, width, median in WARPS:
        bent = np.arcsinh((x[:, place] - centre) / width) - np.arcsinh((median - centre) / width)
        x[:, place] = median + bent * np.hypot(width, median - centre)
    for place, positions in POSITIONS.items():
        x[:, place] = np.array(positions)[x[:, place].astype(int)]
    marks = [np.isin(np.floor(x[:, {time}] * {ticks} + 1e-6), marked) for marked in MARKED]
    return np.column_stack([(x - X_MEAN) / X_SCALE + BLANK_AT * (x == 0), *marks])


def transformed(y):
    return {forward}


def untransformed(z):
    return {inverse}


# The kernel's values are for standardized data.
kernel = (
    {kernel}
)
model = GPy.models.GPRegression(
    inputs(ROWS[:, :-1]), (transformed(ROWS[:, -1:]) - Y_MEAN) / Y_SCALE, kernel, noise_var={noise!r}
)


def predict(x):
    """The mean and the standard deviation, with a typical normal noise. It knows no outliers, bounds or closures."""
    mean, variance = model.predict_noiseless(inputs(x))
    mean += np.interp(np.reshape(x, (-1, len(INPUTS)))[:, [{time}]], *BORROWED)
    variance += {typical!r}
    nodes, weights = np.polynomial.hermite_e.hermegauss(61)
    values = untransformed(Y_MEAN + Y_SCALE * (mean + np.sqrt(variance) * nodes))
    mean = np.average(values, axis=1, weights=weights)
    return mean, np.sqrt(np.average((values - mean[:, None]) ** 2, axis=1, weights=weights))


if __name__ == "__main__":
    print(model)
'''
_YEARS_AHEAD = 5


def gpy_script(model: Model) -> str:
    """The text of a script that holds the model's rows and values, and defines `model` and `predict(x)`."""
    own_kernels = files("boems_core.gp.gpy").joinpath("kernels.py").read_text(encoding="utf-8")
    own_used = []
    formulas: dict[Callable[..., object], str] = {}

    def written(value: object) -> str:
        return formulas.setdefault(value, f"formula_{len(formulas) + 1}") if callable(value) else repr(value)

    def call(made: Call) -> str:
        is_own = f"class {made.class_name}(" in own_kernels
        own_used.append(is_own)
        arguments = ", ".join(f"{name}={written(value)}" for name, value in (made.parameters | made.options).items())
        return f"{'' if is_own else 'GPy.kern.'}{made.class_name}({made.inputs}, {arguments})"

    data, scaling, transform = model.dataset.take(model.gpy_rows), model.scaling, model.observations.transform
    noise, rows = common_noise(model.gpy_sites.variances(model.approximation.likelihood.scale), model.gpy_sites)
    is_plain = model.likelihood == GAUSSIAN and not model.observations.loan
    if not is_plain:
        data = replace(data, y=scaling.y_mean + scaling.y_scale * rows.y)
    kernel = model_calls(model.fit.tree, rows, call, "({}\n    + {})".format, "{}\n    * {}".format)
    ticks, marked = _marked(model)
    return _SCRIPT.format(
        own_kernels=own_kernels.split('"""\n', 1)[1] + "\n" if any(own_used) else "",
        formulas="".join(_source(formula, name) for formula, name in formulas.items()),
        inputs=pformat([(column.name, column.levels or column.unit) for column in data.inputs]),
        target=data.target,
        x_mean=scaling.x_mean.tolist(),
        x_scale=scaling.x_scale.tolist(),
        blank_at=[-2 * UNRELATED * (dim in scaling.blanks) for dim in range(len(data.inputs))],
        warps=list(map(astuple, scaling.warps)),
        positions={
            one.dim: one(np.arange(len(data.inputs[one.dim].levels), dtype=float)).tolist() for one in scaling.placings
        },
        y_mean=scaling.y_mean,
        y_scale=scaling.y_scale,
        rows=pformat(
            [[*x, y] for x, y in zip(scaling.acting(data.x).tolist(), data.y.tolist(), strict=True)], 4, compact=True
        ),
        part=f" They are {len(data):,} of the {len(model.dataset):,}: the latest, and some from before."
        * (len(data) < len(model.dataset) and data.is_series)
        + "".join(
            f"\n# Input {one.dim + 1} acts late. Here and in `predict` it is {one.formula}." for one in scaling.delays
        ),
        years=_YEARS_AHEAD,
        borrowed=pformat(_borrowed(model), 4, compact=True),
        marked=pformat(marked, 4, compact=True),
        time=data.time_input or 0,
        ticks=ticks,
        forward=transform.code[0] if is_plain else "y  # each row holds the Gaussian reading that stands in for it",
        inverse=transform.code[1],
        kernel=kernel,
        noise=noise - GPY_JITTER,
        typical=noise if is_plain else model.noise_variance / scaling.y_scale**2,
    )


def _source(formula: Callable[..., object], name: str) -> str:
    """Of a plug-in's kernel."""
    try:
        source = dedent(inspect.getsource(formula))
    except (OSError, TypeError):
        source = ""
    if not source.startswith("def "):
        return f"\n{name} = ...  # Put the formula of your plug-in's kernel here.\n"
    return f"\n# From your plug-in. Add whatever it needs besides np.\n{source}\n\n{name} = {formula.__name__}\n"


def _borrowed(model: Model) -> list[list[float]]:
    data, loan = model.dataset, model.observations.loan
    if loan is None:
        return [[0.0], [0.0]]
    steps = _YEARS_AHEAD * (1 if data.inputs[data.time_input or 0].unit == "years" else 365) / data.step
    times = np.union1d(data.x[:, data.time_input], data.future_times(min(round(steps), MAX_HORIZON)))
    return [times.tolist(), (loan.pattern(times) / model.scaling.y_scale).tolist()]


def _marked(model: Model) -> tuple[int, list[list[int]]]:
    """How many days or months a unit of time has, and those that each of the calendar's columns marks."""
    calendar, times = model.observations.target.calendar, model.dataset.x[:, model.dataset.time_input or 0]
    if calendar is None:
        return 1, []
    ticks, in_a_year = (12, 12) if calendar.column.grid else (1, 366)
    every = np.arange(np.floor(ticks * times[0]), ticks * times[-1] + _YEARS_AHEAD * in_a_year).astype(int)
    blocks = [calendar.columns(GROUPS[term.name], every / ticks) for term in calendar_terms(model.fit.tree)]
    return ticks, [every[column > 0].tolist() for block in blocks for column in block.T]
