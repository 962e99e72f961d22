"""A sketch's parameters as sliders: the round values that each can take, in the user's units."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boems_core.data.columns import three_figures
from boems_core.gp.priors import NOISE
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.printing import node_label, spoken_value
from boems_core.kernels.scales import pinned
from boems_core.kernels.tree import Parametrized, Path, node_at, replace, walk
from boems_core.kernels.units import to_standard_units
from boems_core.lab.teaching.sketch import Sketch

_STANDARDIZED_RANGES = {"variance": (1e-3, 1e2), "length": (4e-3, 40.0), "plain": (0.03, 30.0)}
_NOISE_RANGE = (3e-3, 3.0)
_STEPS_IN_A_DECADE = 30
_POSITIONS = 101


@dataclass(frozen=True)
class Dial:
    key: str
    label: str
    meaning: str
    stops: dict[str, float]
    """By how each is written."""
    current: str
    turned: Callable[[Sketch, float], Sketch]


def dials(sketch: Sketch) -> list[Dial]:
    """A product has one scale, so its further factors have no dial for their variance."""
    found, seen, idle = [], [], pinned(sketch.tree)
    for path, node in walk(sketch.user_tree):
        if isinstance(node, Parametrized):
            seen.append(name := node_label(node, numbered=len(sketch.canvas.data.inputs) > 1))
            name += f" no. {seen.count(name)}" * (seen.count(name) > 1)
            free = [p for p in node.parameters if p.role != "variance" or path not in idle]
            found += [_dial(sketch, path, node, name, parameter) for parameter in free]
    values = round_values(*(sketch.canvas.scaling.y_scale * end for end in _NOISE_RANGE))
    stops = _stops(values, sketch.noise_std, three_figures)
    meaning = NOISE.meaning.replace("variance", "standard deviation")
    return [*found, Dial("noise", "Noise", meaning, *stops, Sketch.with_noise_std)]


def round_values(low: float, high: float) -> list[float]:
    """About evenly spaced in their logarithms."""
    steps = np.arange(*np.rint(_STEPS_IN_A_DECADE * np.log10([low, high])))
    return sorted({float(f"{value:.2g}") for value in 10 ** (steps / _STEPS_IN_A_DECADE)})


def _dial(sketch: Sketch, path: Path, node: Parametrized, name: str, parameter: Parameter) -> Dial:
    value, standardized = node[parameter.name], node_at(sketch.tree, path)
    assert isinstance(standardized, Parametrized)
    if parameter.role == "position":
        values = np.linspace(*sketch.canvas.ends(node.dim or 0), _POSITIONS).tolist()
    else:
        unit = value / standardized[parameter.name]
        values = round_values(*(unit * end for end in _STANDARDIZED_RANGES[parameter.role]))

    def spoken(value: float) -> str:
        return spoken_value(node.with_values({parameter.name: value}), parameter, sketch.canvas.data.inputs)

    def turned(sketch: Sketch, value: float) -> Sketch:
        tree = replace(sketch.user_tree, path, _with_value(sketch, path, parameter.name, value))
        return dataclasses.replace(sketch, tree=to_standard_units(tree, sketch.canvas.scaling))

    label, key = f"{name} {parameter.name}", f"{path}{node.name}{parameter.name}"
    return Dial(key, label, parameter.meaning, *_stops(values, value, spoken), turned)


def _with_value(sketch: Sketch, path: Path, name: str, value: float) -> Parametrized:
    node = node_at(sketch.user_tree, path)
    assert isinstance(node, Parametrized)
    return node.with_values({name: value})


def _stops(values: list[float], current: float, spoken: Callable[[float], str]) -> tuple[dict[str, float], str]:
    """A fitted or typed value is a stop too."""
    stops = {spoken(value): value for value in values} | {spoken(current): current}
    return dict(sorted(stops.items(), key=lambda stop: stop[1])), spoken(current)
