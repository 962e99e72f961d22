"""A Python script that rebuilds a model in GPy, and needs nothing of ours."""

from importlib.resources import files
from pprint import pformat

from boems_core.gp.gpy.recipe import GPY_JITTER, Call, fold
from boems_core.gp.model import Model

_SCRIPT = '''\
"""A Gaussian process found by BOEMS, rebuilt in GPy. `predict` works in the data's own units."""

import GPy
import numpy as np
{own_kernels}
# A date is in decimal years if the data is monthly or coarser, and else in days since 1970.
# A category is its place among its levels.
INPUTS = {inputs}
TARGET = {target!r}
X_MEAN, X_SCALE = np.array({x_mean}), np.array({x_scale})
Y_MEAN, Y_SCALE, IS_LOG = {y_mean!r}, {y_scale!r}, {is_log}

# Each row has the inputs and then the target.
ROWS = np.array(
{rows}
)

# The kernel's values are for standardized data.
kernel = (
    {kernel}
)
y = np.log(ROWS[:, -1:]) if IS_LOG else ROWS[:, -1:]
model = GPy.models.GPRegression(
    (ROWS[:, :-1] - X_MEAN) / X_SCALE, (y - Y_MEAN) / Y_SCALE, kernel, noise_var={noise!r}
)


def predict(x):
    """The mean and the standard deviation, noise included."""
    mean, variance = model.predict((np.reshape(x, (-1, len(INPUTS))) - X_MEAN) / X_SCALE)
    mean, variance = Y_MEAN + Y_SCALE * mean[:, 0], Y_SCALE**2 * variance[:, 0]
    if IS_LOG:
        mean = np.exp(mean + variance / 2)
        variance = mean**2 * np.expm1(variance)
    return mean, np.sqrt(variance)


if __name__ == "__main__":
    print(model)
'''


def gpy_script(model: Model) -> str:
    own_kernels = files("boems_core.gp.gpy").joinpath("kernels.py").read_text(encoding="utf-8")
    own_used = []

    def call(made: Call) -> str:
        is_own = f"class {made.class_name}(" in own_kernels
        own_used.append(is_own)
        arguments = ", ".join(f"{name}={value!r}" for name, value in (made.parameters | made.options).items())
        return f"{'' if is_own else 'GPy.kern.'}{made.class_name}(1, {arguments})"

    kernel = fold(model.fit.tree, call, "({}\n    + {})".format, "{}\n    * {}".format)
    data, scaling = model.dataset.take(model.rows), model.scaling
    return _SCRIPT.format(
        own_kernels=own_kernels.split('"""\n', 1)[1] + "\n" if any(own_used) else "",
        inputs=pformat([(column.name, column.levels or column.unit) for column in data.inputs]),
        target=data.target,
        x_mean=scaling.x_mean.tolist(),
        x_scale=scaling.x_scale.tolist(),
        y_mean=scaling.y_mean,
        y_scale=scaling.y_scale,
        is_log=model.observations.transform.multiplies,
        rows=pformat([[*x, y] for x, y in zip(data.x.tolist(), data.y.tolist(), strict=True)], 4, compact=True),
        kernel=kernel,
        noise=model.fit.noise - GPY_JITTER,
    )
