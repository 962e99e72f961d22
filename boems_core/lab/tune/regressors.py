"""The models that can be tuned. A new one takes an entry here."""

import ctypes
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from boems_core.base.errors import InputError
from boems_core.lab.bayesopt.space import Dimension, Nominal, Point, Range


@dataclass(frozen=True)
class Regressor:
    title: str
    module: str
    class_name: str
    ranges: Mapping[str, Dimension]
    """Where the search looks unless it is told otherwise."""
    allowed: Mapping[str, tuple[float, float]]
    """How far an edited range may go."""
    most_rows: int
    """Past this many, one trial would take minutes."""
    fixed: Point = field(default_factory=dict)
    leaf_size: str | None = None
    """The parameter that is the fewest rows in a leaf."""
    scales_inputs: bool = False
    scales_target: bool = False
    """Whether it sees the target standardized, so that one set of ranges suits targets of any size."""

    @property
    def evident_problem(self) -> str | None:
        """`problem`, without the seconds that an import takes where the library's compiled part loads."""
        try:
            spec = find_spec(self.module.partition(".")[0])
            for path in Path(spec.origin or "").parent.glob("lib/lib*.*") if spec else ():
                ctypes.cdll.LoadLibrary(str(path))
        except OSError:
            spec = None
        return None if spec else self.problem

    @property
    def problem(self) -> str | None:
        """Why its library can't be loaded on this computer, with the cure."""
        try:
            import_module(self.module)
        except Exception as error:  # XGBoost raises classes of its own, which can't be imported without it
            others = " or ".join(f"{r.title} ({name})" for name, r in REGRESSORS.items() if r.module != self.module)
            if "libomp" in str(error) and sys.platform == "darwin":
                cause = "needs the OpenMP library, which this Mac lacks. Install it with 'brew install libomp'"
            else:
                cause = f"can't be loaded ({(str(error).strip().splitlines() or [''])[0]}). Install it again"
            return f"{self.title} {cause}, or tune another model: {others}."
        return None

    def check(self) -> None:
        if problem := self.problem:
            raise InputError(problem)


REGRESSORS = {
    "xgboost": Regressor(
        "XGBoost",
        "xgboost",
        "XGBRegressor",
        {
            "learning_rate": Range(0.005, 1.0, log=True),
            "gamma": Range(1e-4, 5.0, log=True),
            "max_depth": Range(1, 10, integer=True),
            "n_estimators": Range(10, 300, integer=True),
            "min_child_weight": Range(1, 50, log=True, integer=True),
        },
        {
            "learning_rate": (0, 1),
            "gamma": (0, 1e30),
            "max_depth": (1, 100),
            "n_estimators": (1, 5_000),
            "min_child_weight": (0, 1e6),
        },
        most_rows=50_000,
        fixed={"random_state": 0, "n_jobs": 1},
        leaf_size="min_child_weight",
        scales_target=True,
    ),
    "forest": Regressor(
        "Random forest",
        "sklearn.ensemble",
        "RandomForestRegressor",
        {
            "n_estimators": Range(20, 200, log=True, integer=True),
            "max_depth": Range(2, 30, log=True, integer=True),
            "min_samples_leaf": Range(1, 30, log=True, integer=True),
            "max_features": Range(0.1, 1.0),
        },
        {"n_estimators": (1, 5_000), "max_depth": (1, 1_000), "min_samples_leaf": (1, 1e6), "max_features": (0.001, 1)},
        most_rows=20_000,
        fixed={"random_state": 0},
        leaf_size="min_samples_leaf",
    ),
    "svr": Regressor(
        "Support vector regressor",
        "sklearn.svm",
        "SVR",
        {
            "C": Range(0.01, 100.0, log=True),
            "gamma": Range(1e-4, 10.0, log=True),
            "epsilon": Range(0.001, 1.0, log=True),
            "kernel": Nominal(("rbf", "sigmoid")),
        },
        {"C": (1e-6, 1e4), "gamma": (1e-9, 1e4), "epsilon": (0, 10)},
        most_rows=5_000,
        scales_inputs=True,
        scales_target=True,
    ),
}


@dataclass(frozen=True)
class _Call:
    """A call to a library, which can be made or printed: so the code shown is the model that was scored."""

    module: str
    name: str
    arguments: tuple[Any, ...] = ()
    keywords: Point = field(default_factory=dict)
    is_called: bool = True

    def made(self) -> Any:
        target = getattr(import_module(self.module), self.name)
        return self._with_parts(target, _Call.made, lambda value: value) if self.is_called else target

    def text(self, indent: str = "") -> str:
        inner = indent + "    "

        def written(*arguments: str, **keywords: str) -> str:
            parts = [*arguments, *(f"{key}={value}" for key, value in keywords.items())]
            lines = "".join(f"\n{inner}{part}," for part in parts)
            return f"{self.name}({lines}\n{indent})" if parts else f"{self.name}()"

        return self._with_parts(written, lambda call: call.text(inner), repr) if self.is_called else self.name

    def imports(self) -> set[str]:
        inner = [part for part in (*self.arguments, *self.keywords.values()) if isinstance(part, _Call)]
        return {f"from {self.module} import {self.name}"}.union(*(call.imports() for call in inner))

    def _with_parts(
        self, target: Callable[..., Any], of_call: Callable[["_Call"], Any], of_value: Callable[[Any], Any]
    ) -> Any:
        def convert(part: Any) -> Any:
            return of_call(part) if isinstance(part, _Call) else of_value(part)

        return target(*map(convert, self.arguments), **{k: convert(v) for k, v in self.keywords.items()})


def _recipe(regressor: Regressor, parameters: Point, log_target: bool) -> _Call:
    def around(inner: _Call, **transform: _Call) -> _Call:
        return _Call("sklearn.compose", "TransformedTargetRegressor", (inner,), transform)

    scaler = _Call("sklearn.preprocessing", "StandardScaler")
    call = _Call(regressor.module, regressor.class_name, keywords=parameters | regressor.fixed)
    if regressor.scales_inputs:
        call = _Call("sklearn.pipeline", "make_pipeline", (scaler, call))
    if regressor.scales_target:
        call = around(call, transformer=scaler)
    if log_target:
        log, exp = (_Call("numpy", name, is_called=False) for name in ("log", "exp"))
        call = around(call, func=log, inverse_func=exp)
    return call


def build_model(regressor: Regressor, parameters: Point, log_target: bool = False) -> Any:
    """An unfitted scikit-learn estimator. Parameters that are left out keep the library's defaults."""
    regressor.check()
    return _recipe(regressor, parameters, log_target).made()


def model_code(regressor: Regressor, parameters: Point, log_target: bool = False) -> tuple[set[str], str]:
    """The imports and the expression that build what `build_model` does."""
    call = _recipe(regressor, parameters, log_target)
    return call.imports(), call.text()
