"""Our models as GPy's. Importing this takes seconds, so import it where it is used."""

import warnings
from typing import Any

import GPy

from boems_core.arrays import Floats
from boems_core.gp.gpy import kernels
from boems_core.gp.gpy.recipe import GPY_JITTER, Call, fold
from boems_core.kernels.tree import Kernel


def gpy_regression(tree: Kernel, noise: float, x: Floats, y: Floats) -> Any:
    # GPy warns whenever a kernel reads only some of the inputs.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return GPy.models.GPRegression(x, y[:, None], fold(tree, _construct), noise_var=noise - GPY_JITTER)


def _construct(call: Call) -> Any:
    kernel_class = getattr(kernels, call.class_name, None) or getattr(GPy.kern, call.class_name)
    return kernel_class(1, **call.parameters, **call.options)
