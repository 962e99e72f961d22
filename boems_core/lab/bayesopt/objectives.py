"""Functions to optimize, for teaching and for comparing methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boems_core.lab.bayesopt.formula import parse_formula
from boems_core.lab.bayesopt.space import Point, Space

_NOISE_STREAM = 1


@dataclass(frozen=True)
class Objective:
    space: Space
    function: Callable[[Mapping[str, Any]], Any]
    """The true value, without noise."""
    direction: str = "minimize"
    noise: float = 0.0
    starts: tuple[Point, ...] = ()
    """The first trials, which every method is given."""
    is_rugged: bool = False
    """Exact but jagged, as a cross-validated loss is, so that a smooth model must allow for noise."""

    def opening_trials(self, method: str) -> int | None:
        """Given starts are opening enough, except for a Parzen estimator. None is the method's default."""
        return None if method in ("tpe", "optuna") else len(self.starts) or None

    def measure(self, point: Point, seed: int, index: int) -> float:
        """A noisy reading. Trial `index` has the same error whichever method chose it."""
        error = np.random.default_rng([seed, index, _NOISE_STREAM]).normal()
        return float(self.function(point)) + self.noise * error


@dataclass(frozen=True)
class Preset:
    """An objective as plain values, the way it is typed."""

    formula: str
    bounds: Sequence[tuple[float, float]]
    direction: str
    noise: float = 0.0
    starts: Sequence[Sequence[float]] = ()
    lesson: str = ""

    def objective(self) -> Objective:
        formula = parse_formula(self.formula)
        space = Space.of(dict(zip(formula.variables, self.bounds, strict=True)))
        starts = tuple(dict(zip(space.names, start, strict=True)) for start in self.starts)
        return Objective(space, formula, self.direction, self.noise, starts)


PRESETS = {
    "False peak": Preset(
        "-sin(3x) - x^2 + 0.7x",
        ((-1.0, 2.0),),
        "maximize",
        noise=0.2,
        starts=((-0.9,), (1.1,)),
        lesson="The better first sample lies on the lower peak. Only exploring finds the higher one.",
    ),
    "Forrester": Preset(
        "(6x - 2)^2 sin(12x - 4)",
        ((0.0, 1.0),),
        "minimize",
        starts=((0.05,), (0.4,), (0.95,)),
        lesson="A shallow dip on the left draws attention from a deep valley on the right.",
    ),
    "Ripples": Preset(
        "sin(10 pi x) / (2x) + (x - 1)^4",
        ((0.5, 2.5),),
        "minimize",
        noise=0.02,
        lesson="At first the ripples look like a smooth slope. Watch the band once the model sees them.",
    ),
    "Needle": Preset(
        "exp(-(x - 2)^2) + 1.6 exp(-12 (x - 7.3)^2) + 0.5 exp(-(x - 6)^2 / 6)",
        ((0.0, 10.0),),
        "maximize",
        noise=0.03,
        lesson="A narrow spike that a smooth model has no reason to expect. Exploring more helps.",
    ),
    "Branin (2-D)": Preset(
        "(y - 5.1 x^2 / (4 pi^2) + 5x / pi - 6)^2 + 10 (1 - 1 / (8 pi)) cos(x) + 10",
        ((-5.0, 10.0), (0.0, 15.0)),
        "minimize",
        lesson="A curved valley with three equally low points, each of 0.398.",
    ),
    "Six-hump camel (2-D)": Preset(
        "(4 - 2.1 x^2 + x^4 / 3) x^2 + x y + (4 y^2 - 4) y^2",
        ((-2.0, 2.0), (-1.0, 1.0)),
        "minimize",
        noise=0.05,
        lesson="Six dips, of which the two near the middle are the deepest.",
    ),
    "One input matters (2-D)": Preset(
        "exp(-40 (x - 0.68)^2) + 0.6 exp(-30 (x - 0.2)^2) + 0.05 y",
        ((0.0, 1.0), (0.0, 1.0)),
        "maximize",
        lesson="y hardly matters. A grid tries the same few x again and again; the GP learns to ignore y.",
    ),
}
