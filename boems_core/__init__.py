"""Find the structure in a dataset with Gaussian processes. Only the names in `__all__` are public."""

from importlib import import_module
from typing import Any

# Each is imported when it is first used, so that the command and the workers start quickly.
_HOMES = {
    "search_kernels": "api",
    "fit_kernel": "api",
    "load_run": "api",
    "Run": "api",
    "search_groups": "grouped",
    "load_groups": "grouped",
    "Groups": "grouped",
    "compare": "race",
    "load_comparison": "race",
    "Comparison": "race",
    "load_tuning_rows": "tuning_rows",
    "Model": "gp.model",
    "KernelSearchRegressor": "forecast.estimator",
    "Optimizer": "bayesopt.optimizer",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'boems_core' has no attribute '{name}'")
    return getattr(import_module(f"boems_core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
