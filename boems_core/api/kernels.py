"""Kernels as objects, for Python's users. Each is kernel text that can be added, multiplied, called and drawn."""

import inspect
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.declared import check_keywords, one_of
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_PATH_POINTS, MAX_PATH_VALUES
from boems_core.base.seeds import Seed, seed_from
from boems_core.kernels.covariance import covariance
from boems_core.kernels.definitions import BASE_KERNELS, CHANGEPOINT, CHANGEPOINT_PARAMETERS, Parameter, first_that
from boems_core.kernels.parse import parse_kernel, parse_structure
from boems_core.kernels.tree import Kernel as Tree
from boems_core.kernels.tree import Parametrized, Sum, map_nodes, parametrized
from boems_core.kernels.written import Written, text_of

if TYPE_CHECKING:
    import plotly.graph_objects as go

Operand: TypeAlias = Written | str | float
_DRAWN_POINTS = 300
_DRAWN_REACH = 5.0  # in the kernel's longest length


class _Operators(Written):
    __array_ufunc__ = None  # so that a NumPy number leaves the sum or the product to us

    def __add__(self, other: Operand) -> "Kernel":
        return Kernel(self) if other == 0 else Kernel(f"{self} + {_operand(other)}")

    def __radd__(self, other: Operand) -> "Kernel":
        return Kernel(self) if other == 0 else _operand(other) + self

    def __mul__(self, other: Operand) -> "Kernel":
        return Kernel("*".join(f"({one})" if one._is_sum else str(one) for one in (Kernel(self), _operand(other))))

    def __rmul__(self, other: Operand) -> "Kernel":
        return _operand(other) * self


class Kernel(_Operators):
    """A kernel, which is accepted wherever kernel text is. `+` and `*` build it from base kernels, or it is parsed.

    In a fit, its values are where the fit starts. Called or drawn, a value that it lacks is 1, and a position 0.

    >>> from boems_core import LIN, PER, SE, Kernel
    >>> k = LIN() + SE(lengthscale=2) * PER(period=1)
    >>> k
    LIN + SE(lengthscale=2)*PER(period=1)
    >>> k == Kernel("LIN + SE(lengthscale=2)*PER(period=1)")
    True
    >>> k([0, 1]).round(2).tolist(), k.sample([0, 1, 2], count=5).shape
    ([[1.0, 0.88], [0.88, 2.0]], (5, 3))
    """

    def __init__(self, text: str | Written) -> None:
        self._text = text_of(text).strip()
        self._is_sum = isinstance(parse_structure(self._text), Sum)

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __call__(self, x: Any, x2: Any = None) -> Floats:
        """Returns the covariance matrix between the points of `x` and those of `x2`, or of `x` with itself."""
        tree = self._tree()
        return covariance(tree, _points(x, tree), None if x2 is None else _points(x2, tree))

    def sample(self, x: Any, count: int = 5, seed: Seed = 0) -> Floats:
        """Returns `count` functions from the prior at the points `x`, by `seed` and without noise: (count, len(x))."""
        matrix = self(x)
        most = MAX_PATH_VALUES // len(matrix)
        if not (isinstance(count, Integral) and 1 <= int(count) <= most):
            raise InputError(f"The count must be a whole number from 1 to {most:,}, not {count}.")
        variances, directions = np.linalg.eigh(matrix)
        # With the symmetric root, the same seed gives a like function when a value changes a little.
        root = directions * np.sqrt(np.maximum(variances, 0)) @ directions.T
        return np.random.default_rng(seed_from(seed)).standard_normal((count, len(matrix))) @ root

    def plot(self, kind: str = "samples", x: Any = None, count: int = 5, seed: Seed = 0) -> "go.Figure":
        """Returns a Plotly figure.

        kind: Its "samples", its "covariance" with one point, its "matrix" or its "tree".
        x: The points of the first input, by default a few cycles or lengthscales. Any other input stays at 0.
        count, seed: Of the samples.
        """
        from boems_core.plots import prior  # Plotly is slow to import
        from boems_core.plots.theme import escape, template
        from boems_core.plots.tree import tree_figure

        if not isinstance(kind, str):
            kind, x = "samples", kind
        if (kind := one_of("plot", kind, ("samples", "covariance", "matrix", "tree"))) == "tree":
            return tree_figure(parse_structure(self._text)).update_layout(template=template())
        tree = self._tree()
        along = np.sort(_usual_points(tree) if x is None else _points(x)[:, 0])
        rows = np.column_stack([along, np.zeros((len(along), _inputs(tree) - 1))])
        if kind == "samples":
            figure = prior.samples_figure(along, self.sample(rows, count, seed), "x", "f(x)")
        elif kind == "matrix":
            square = {"autorange": "reversed", "scaleanchor": "x", "constrain": "domain"}
            figure = prior.heatmap_figure(along, self(rows), "x", "x′", xaxis={"constrain": "domain"}, yaxis=square)
        else:
            at = 3 * len(along) // 4  # where a line through 0 has some covariance
            figure = prior.row_figure(along, self(rows), at, "x", f"k(x, {along[at]:.3g})")
        return figure.update_layout(template=template(), title={"text": escape(self._text)}, margin={"t": 48})

    def _tree(self) -> Tree:
        def filled(_: object, node: Parametrized) -> Parametrized:
            lacking = [one for one in node.parameters if node.get(one.name) is None]
            return node.with_values({one.name: float(one.role != "position") for one in lacking})

        try:
            return map_nodes(parse_kernel(self._text), filled)
        except InputError as error:
            raise InputError(f"{self} has a unit or a date, which only a fit can read. Give plain numbers.") from error


class BaseKernelMaker(_Operators):
    """What `SE` and the others are. Uncalled, it stands for the kernel without values."""

    def __init__(self, name: str) -> None:
        self._name, definition = name, BASE_KERNELS[name]
        parameters = (*definition.shape_parameters, definition.parameters[0])
        defaults = dict.fromkeys((*(one.name for one in parameters), "input")) | {"hold": ()}
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=value) for key, value in defaults.items()]
        )
        self.__doc__ = "\n".join(
            [
                f"{definition.title}. A call returns it as a Kernel.\n",
                *(f"{one.name}: {one.meaning}" for one in parameters),
                "input: Which input it reads, counted from 1.",
                "hold: The names of the values that a fit must leave as they are.\n",
                f">>> {name}({parameters[0].name}=2) * {name}(variance=3, hold='variance')",
                f"{name}({parameters[0].name}=2)*{name}(variance==3)",
            ]
        )

    def __repr__(self) -> str:
        return self._name

    def __call__(self, *, input: int | None = None, hold: str | Collection[str] = (), **values: float | str) -> Kernel:
        return _node(self._name, BASE_KERNELS[self._name].parameters, [], input, hold, values)


def CP(
    before: Written | str,
    after: Written | str,
    *,
    location: float | str | None = None,
    width: float | str | None = None,
    input: int | None = None,
    hold: str | Collection[str] = (),
) -> Kernel:
    """Returns a changepoint: around `location`, and over about `width`, the kernel `before` gives way to `after`.

    input: Which input it reads, counted from 1.
    hold: The names of the values that a fit must leave as they are.

    >>> from boems_core import CP, LIN, SE
    >>> CP(SE(), LIN(), location="2020-03-01", hold="location")
    CP(SE, LIN, location==2020-03-01)
    """
    sides = [text_of(before), text_of(after)]
    return _node(CHANGEPOINT, CHANGEPOINT_PARAMETERS, sides, input, hold, {"location": location, "width": width})


def _node(
    name: str,
    parameters: tuple[Parameter, ...],
    sides: list[str],
    input: int | None,
    hold: str | Collection[str],
    values: Mapping[str, Any],
) -> Kernel:
    check_keywords(values, [*(one.name for one in parameters), "input", "hold"], f"parameter of {name} called")
    given = {key: value for key, value in values.items() if value is not None}
    held = [hold] if isinstance(hold, str) else list(hold)
    if lacking := [key for key in held if key not in given]:
        raise InputError(f"To hold the {lacking[0]} of {name}, give its value too.")
    written = [f"{key}{'==' if key in held else '='}{str(value).removesuffix('.0')}" for key, value in given.items()]
    arguments = ", ".join([*sides, *written])
    return Kernel(name + ("" if input is None else f"_{input}") + (f"({arguments})" if arguments else ""))


def _operand(given: Operand) -> Kernel:
    """A number is a constant of that variance."""
    if isinstance(given, Real):
        return BaseKernelMaker(first_that(lambda kernel: kernel.is_level))(variance=float(given))
    return Kernel(text_of(given))


def _inputs(tree: Tree) -> int:
    return 1 + max(node.dim or 0 for node in parametrized(tree))


def _points(x: Any, tree: Tree | None = None) -> Floats:
    try:
        is_dated = np.asarray(x).dtype.kind in "Mm"
        points = np.atleast_1d(np.asarray(np.nan if is_dated else x, dtype=float))
    except (TypeError, ValueError):
        points = np.array([np.nan])
    if points.ndim > 2 or not points.size or not np.isfinite(points).all():
        raise InputError("The points must be finite numbers: one for each point, or a row of inputs for each.")
    if len(points) > MAX_PATH_POINTS:
        raise InputError(f"There are {len(points):,} points, past the limit of {MAX_PATH_POINTS:,}. Give fewer.")
    points = points.reshape(len(points), -1)
    if tree and points.shape[1] < _inputs(tree):
        raise InputError(f"The kernel reads input {_inputs(tree)}, so each point needs a row of that many numbers.")
    return points


def _usual_points(tree: Tree) -> Floats:
    """A few cycles, or else a few lengthscales, to either side of its positions."""
    values = [(one, node[one.name]) for node in parametrized(tree) if not node.dim for one in node.parameters]
    periods = [value for one, value in values if one.name == "period"]
    lengths = periods or [value for one, value in values if one.role == "length" and one.name != "width"]
    positions = [value for one, value in values if one.role == "position"] or [0.0]
    # Kernels of ordinary sizes share one axis, so that a change of lengthscale shows.
    length = max(lengths, default=1.0)
    reach = _DRAWN_REACH * (1.0 if 0.3 <= length <= 3 else length)
    return np.linspace(min(positions) - reach, max(positions) + reach, _DRAWN_POINTS)


SE = BaseKernelMaker("SE")
RQ = BaseKernelMaker("RQ")
PER = BaseKernelMaker("PER")
LIN = BaseKernelMaker("LIN")
MAT12 = BaseKernelMaker("MAT12")
MAT32 = BaseKernelMaker("MAT32")
MAT52 = BaseKernelMaker("MAT52")
DAMP = BaseKernelMaker("DAMP")
C = BaseKernelMaker("C")
WN = BaseKernelMaker("WN")
CAT = BaseKernelMaker("CAT")
