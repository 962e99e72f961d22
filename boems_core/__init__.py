"""Find the structure in a dataset with Gaussian processes. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from boems_core.api.comparison import Comparison, compare, load_comparison
    from boems_core.api.datasets import load_sample, load_tuning_rows
    from boems_core.api.estimator import KernelSearchRegressor
    from boems_core.api.experiments import suggest
    from boems_core.api.extending import register_kernel, register_likelihood, register_strategy
    from boems_core.api.groups import Groups, load_groups, search_groups
    from boems_core.api.kernels import CAT, CP, DAMP, LIN, MAT12, MAT32, MAT52, PER, RQ, SE, WN, C, Kernel
    from boems_core.api.model import Model
    from boems_core.api.run import Run, fit_kernel, load_run, search_kernels
    from boems_core.base.errors import InputError
    from boems_core.lab.bayesopt.optimizer import Optimizer
    from boems_core.lab.bayesopt.suggesting import Suggestions
    from boems_core.search.records import Evaluation
    from boems_core.search.strategies.base import Strategy

__all__ = [
    "CAT",
    "CP",
    "DAMP",
    "LIN",
    "MAT12",
    "MAT32",
    "MAT52",
    "PER",
    "RQ",
    "SE",
    "WN",
    "C",
    "Comparison",
    "Evaluation",
    "Groups",
    "InputError",
    "Kernel",
    "KernelSearchRegressor",
    "Model",
    "Optimizer",
    "Run",
    "Strategy",
    "Suggestions",
    "compare",
    "fit_kernel",
    "load_comparison",
    "load_groups",
    "load_run",
    "load_sample",
    "load_tuning_rows",
    "register_kernel",
    "register_likelihood",
    "register_strategy",
    "search_groups",
    "search_kernels",
    "suggest",
]

# Each is imported when it is first used, so that the command and the workers start quickly.
_HOMES = {
    "api.run": "search_kernels fit_kernel load_run Run",
    "api.model": "Model",
    "api.datasets": "load_sample load_tuning_rows",
    "api.kernels": "Kernel SE RQ PER LIN MAT12 MAT32 MAT52 DAMP C WN CAT CP",
    "api.groups": "search_groups load_groups Groups",
    "api.comparison": "compare load_comparison Comparison",
    "api.extending": "register_kernel register_likelihood register_strategy",
    "search.strategies.base": "Strategy",
    "search.records": "Evaluation",
    "api.estimator": "KernelSearchRegressor",
    "lab.bayesopt.optimizer": "Optimizer",
    "api.experiments": "suggest",
    "lab.bayesopt.suggesting": "Suggestions",
    "base.errors": "InputError",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"boems_core.{home}"), name)
        raise AttributeError(f"module 'boems_core' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
