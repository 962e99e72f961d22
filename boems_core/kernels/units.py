"""A kernel's values between the user's units and the standardized ones in which it is fitted."""

from boems_core.data.scaling import Scaling
from boems_core.kernels.scales import carriers, normalized
from boems_core.kernels.tree import Base, Kernel, Parametrized, Path, map_nodes


def to_user_units(tree: Kernel, scaling: Scaling) -> Kernel:
    """The covariance of the (transformed) target as a function of the inputs' own coordinates."""
    return _convert(tree, scaling, to_user=True)


def to_standard_units(tree: Kernel, scaling: Scaling) -> Kernel:
    return _convert(tree, scaling, to_user=False)


def _convert(tree: Kernel, scaling: Scaling, to_user: bool) -> Kernel:
    in_target_units = carriers(tree)

    def convert(path: Path, node: Parametrized) -> Parametrized:
        x_mean, x_scale = (0, 1) if node.dim is None else (scaling.x_mean[node.dim], scaling.x_scale[node.dim])
        variance = scaling.y_scale**2 if path in in_target_units else 1.0
        if isinstance(node, Base) and not node.definition.stationary:
            variance /= x_scale**2
        maps = {"variance": (variance, 0), "length": (x_scale, 0), "position": (x_scale, x_mean), "plain": (1, 0)}
        values = {}
        for parameter in node.parameters:
            if (value := node.get(parameter.name)) is not None:
                factor, shift = maps[parameter.role]
                values[parameter.name] = value * factor + shift if to_user else (value - shift) / factor
        return node.with_values(values)

    return normalized(map_nodes(tree, convert))
