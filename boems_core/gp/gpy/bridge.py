"""Our models as GPy's. Importing this takes seconds, so import it where it is used."""

import warnings
from typing import Any

import GPy
import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.gpy import kernels
from boems_core.gp.gpy.recipe import GPY_JITTER, Call, common_noise, gpy_inputs, model_calls
from boems_core.gp.rows import Rows
from boems_core.kernels.tree import Kernel


def gpy_regression(tree: Kernel, noise: float, x: Floats, y: Floats) -> Any:
    return gpy_model(tree, np.full(len(y), noise), Rows(x, y))


def gpy_model(tree: Kernel, variances: Floats, rows: Rows) -> Any:
    noise, rows = common_noise(variances, rows)
    # GPy warns whenever a kernel reads only some of the inputs.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        kernel = model_calls(tree, rows, _construct)
        return GPy.models.GPRegression(gpy_inputs(tree, rows), rows.y[:, None], kernel, noise_var=noise - GPY_JITTER)


def _construct(call: Call) -> Any:
    kernel_class = getattr(kernels, call.class_name, None) or getattr(GPy.kern, call.class_name)
    return kernel_class(call.inputs, **call.parameters, **call.options)
