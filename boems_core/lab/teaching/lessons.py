"""Short lessons: each has a few words, a few knobs, and pictures of the sketches that the knobs make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from boems_core.gp.model import Model
from boems_core.kernels.expand import expand, identity
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.tree import add, multiply
from boems_core.lab.teaching.building import typed
from boems_core.lab.teaching.canvas import Canvas
from boems_core.lab.teaching.dials import round_values
from boems_core.lab.teaching.outlier import fitted_with_point_at
from boems_core.lab.teaching.sketch import Sketch

Picture = Literal["posterior", "draws", "curve", "matrix", "surface", "evidence", "model"]
LENGTHSCALES = round_values(0.1, 21)


class Panel(NamedTuple):
    title: str
    picture: Picture
    sketch: Sketch
    first_term: int = 0
    """For draws: where this kernel's terms stand in the sum that it is a part of."""
    model: Model | None = None
    """For the picture "model". Its row `MOVED_ROW` can be dragged, which turns the lesson's first knob."""


class Scene(NamedTuple):
    """The last panel's sketch is the one that can be taken to the builder."""

    panels: Sequence[Panel]
    remark: str = ""


class Knob(NamedTuple):
    label: str
    options: Sequence[Any]
    default: Any
    tip: str


@dataclass(frozen=True)
class Lesson:
    title: str
    text: str
    task: str
    knobs: tuple[Knob, ...]
    scene: Callable[..., Scene]
    """From the knobs' values, in their order."""


def _observed(function: Callable[[Any], Any], count: int, end: float, noise: float) -> Canvas:
    rng = np.random.default_rng(3)
    x = end * (np.arange(count) + rng.random(count)) / count
    y = function(x) + rng.normal(0, noise, count)
    return Canvas.drawn(zip(x.round(2).tolist(), y.round(2).tolist(), strict=True))


WAVE = _observed(lambda x: 1.5 * np.sin(1.1 * x), 9, 9.0, 0.2)
_DENSE_WAVE = _observed(lambda x: 1.5 * np.sin(1.1 * x), 20, 10.0, 0.2)
_RISING_CYCLE = _observed(lambda x: 0.4 * x - 1.3 + 0.7 * np.sin(np.pi * x / 0.75), 45, 6.0, 0.1)
_CROWDED_WAVE = _observed(lambda x: 1.2 * np.sin(0.9 * x), 48, 10.0, 0.15)
_BLANK = Canvas.drawn()
MOVED_ROW = 24


def _smoothness(lengthscale: float, noise: float) -> Scene:
    sketch = typed(f"SE(lengthscale={lengthscale})", WAVE).with_noise_std(noise)
    return Scene([Panel("Before the data", "draws", sketch), Panel("After the data", "posterior", sketch)])


def _base_kernel(name: str) -> Scene:
    sketch = typed(name, _BLANK)
    titles: dict[Picture, str] = {"curve": "Covariance", "matrix": "Its matrix", "draws": "Functions"}
    return Scene([Panel(title, picture, sketch) for picture, title in titles.items()])


def _adding(first: str, second: str, variance: float) -> Scene:
    texts = [first, f"{second}(variance={variance / (25 if second == 'LIN' else 1)})"]
    left, right, whole = (typed(text, _BLANK) for text in (*texts, " + ".join(texts)))
    return Scene([Panel(first, "draws", left), Panel(second, "draws", right, 1), Panel(whole.text(), "draws", whole)])


def _multiplying(first: str, second: str, lengthscale: float) -> Scene:
    texts = [f"SE(lengthscale={lengthscale})" if name == "SE" else name for name in (first, second)]
    sketches = [typed(text, _BLANK) for text in (*texts, "*".join(texts))]
    return Scene([Panel(sketch.text(), "draws", sketch) for sketch in sketches])


def _two_inputs(first: float, second: float) -> Scene:
    one, other = f"SE_1(lengthscale={first})", f"SE_2(lengthscale={second})"
    sketches = [typed(text, Canvas.drawn(inputs=2)) for text in (one, f"{one}+{other}", f"{one}*{other}")]
    return Scene([Panel(sketch.text(), "surface", sketch) for sketch in sketches])


def _occam(lengthscale: float) -> Scene:
    sketch = typed(f"SE(lengthscale={lengthscale})", _DENSE_WAVE)
    fit, simplicity = (round(part, 1) for part in sketch.evidence.in_two)
    remark = f"Here the fit, {fit}, and the reward for simplicity, {simplicity}, add up to **{fit + simplicity:.1f}**."
    return Scene(
        [Panel("The evidence and its parts", "evidence", sketch), Panel("The fit", "posterior", sketch)], remark
    )


def _sameness(pair: str) -> Scene:
    sketches = [typed(_WITH_VALUES.get(text, text), _BLANK) for text in pair.split(" and ")]
    spelt = [kernel_text(add(map(multiply, expand(sketch.tree)))) for sketch in sketches]
    verdict = "the same model" if len({identity(s.tree) for s in sketches}) == 1 else "different models"
    remark = f"Multiplied out they are `{spelt[0]}` and `{spelt[1]}`: **{verdict}**."
    return Scene([Panel(sketch.text(), "matrix", sketch) for sketch in sketches], remark)


@lru_cache
def _fitted_to_rising_cycle(kernel: str) -> Sketch:
    return typed(kernel, _RISING_CYCLE).fitted()


def _extrapolation(first: str, second: str) -> Scene:
    sketches = [_fitted_to_rising_cycle(kernel) for kernel in (first, second)]
    return Scene(
        [Panel(f"{s.text()}: log marginal likelihood {sum(s.evidence):.1f}", "posterior", s) for s in sketches]
    )


def _outlier(height: float) -> Scene:
    gaussian, heavy = (fitted_with_point_at(_CROWDED_WAVE, MOVED_ROW, height, tails) for tails in (False, True))
    sketch = Sketch(replace(_CROWDED_WAVE, data=gaussian.dataset), gaussian.fit.tree, gaussian.noise_variance)
    panels = [
        Panel(f"{name}: noise ± {model.noise_variance**0.5:.2f}", "model", sketch, model=model)
        for name, model in (("Gaussian", gaussian), ("Heavy-tailed", heavy))
    ]
    if not heavy.outliers[MOVED_ROW]:
        return Scene(panels, "Both take the point for **an ordinary one**.")
    lead = (heavy.score - gaussian.score) * len(heavy.dataset)
    verdict = f"Its log evidence is **{abs(lead):.1f}** {'higher' if lead > 0 else 'lower'}."
    return Scene(panels, f"The heavy-tailed likelihood takes the point for **an outlier**. {verdict}")


_LENGTHSCALE_TIP = "How far you must move before the function changes."
_PARTS = ("SE", "PER", "LIN", "MAT12")
_FORECASTERS = ("SE", "MAT12", "LIN", "PER", "LIN + SE", "SE*PER", "LIN + PER")
# With equal lengthscales the two terms would draw the same picture as one.
_WITH_VALUES = {"SE + SE": "SE(variance=0.4, lengthscale=4) + SE(variance=0.6, lengthscale=0.3)"}
_PAIRS = (
    "SE*(PER + LIN) and LIN*SE + SE*PER",
    "SE + PER and PER + SE",
    "SE*PER + LIN and SE*(PER + LIN)",
    "SE + SE and SE",
)

LESSONS = (
    Lesson(
        "Lengthscale and noise",
        "A Gaussian process is a cloud of possible functions, and its kernel says what they are like. "
        "The lengthscale is how far a function keeps its direction. The noise is how far an observation "
        "may lie from the function.",
        "Shorten the lengthscale until the band balloons between the points. Then make it 10: "
        "how much noise does it take before the band holds them again?",
        (
            Knob("Lengthscale", LENGTHSCALES, 1.0, _LENGTHSCALE_TIP),
            Knob("Noise", round_values(0.01, 2.1), 0.2, "Its standard deviation."),
        ),
        _smoothness,
    ),
    Lesson(
        "The base kernels",
        "A kernel gives the covariance of the function's values at two places. Where it is high, the two "
        "values move together. Its shape close to the peak decides whether functions are smooth or rough.",
        "Compare SE with MAT12. Then find the kernel whose covariance comes back, and the one that never falls.",
        (Knob("Kernel", ("SE", "RQ", "MAT32", "MAT12", "PER", "LIN", "WN"), "SE", "Each with usual values."),),
        _base_kernel,
    ),
    Lesson(
        "Adding",
        "Adding kernels adds independent functions. Each curve on the right is the sum of the two of its "
        "colour on the left. That is why a fitted sum can be taken apart into a trend, a cycle and the rest.",
        "Grow the cycle until it hides the trend. Then put a little roughness on a smooth curve.",
        (
            Knob("First", _PARTS, "LIN", "The first term."),
            Knob("Second", _PARTS, "PER", "The second term."),
            Knob("Size of the second", round_values(0.01, 5.1), 0.2, "Its variance."),
        ),
        _adding,
    ),
    Lesson(
        "Multiplying",
        "In a product two places are alike only if both kernels say so. Multiplying by SE makes any pattern "
        "local, so that it can drift. Multiplying by LIN makes it grow.",
        "Shorten the lengthscale until the cycle can't be recognised. Then try LIN with PER, and LIN with LIN.",
        (
            Knob("First", _PARTS, "SE", "The first factor."),
            Knob("Second", _PARTS, "PER", "The second factor."),
            Knob("Lengthscale of SE", LENGTHSCALES, 5.0, _LENGTHSCALE_TIP),
        ),
        _multiplying,
    ),
    Lesson(
        "Several inputs",
        "Each base kernel reads one input. In a sum each input has an effect of its own, whatever the other "
        "does. In a product the effect of one depends on the other.",
        "Make the second lengthscale as long as it goes. All three become stripes: the input no longer matters.",
        (
            Knob("Lengthscale of input 1", LENGTHSCALES, 2.0, _LENGTHSCALE_TIP),
            Knob("Lengthscale of input 2", round_values(0.5, 101), 2.0, _LENGTHSCALE_TIP),
        ),
        _two_inputs,
    ),
    Lesson(
        "Why evidence prefers simple models",
        "The evidence is the probability that a model gave these data before it saw them. At fixed parameters, "
        "as here, it is called the marginal likelihood. A flexible model can fit anything, so it spreads its bets "
        "thinly and pays for its complexity. A stiff one pays for its misfit.",
        "The shortest lengthscale passes closest to the points. Find the one that the evidence prefers.",
        (Knob("Lengthscale", LENGTHSCALES, 0.2, _LENGTHSCALE_TIP),),
        _occam,
    ),
    Lesson(
        "When two kernels are the same",
        "Kernels obey the algebra of numbers: order does not matter, and brackets multiply out. The search "
        "compares kernels multiplied out, so that it never fits one model twice.",
        "Guess before you look. Why is SE + SE more than a taller SE? Look for two lengthscales.",
        (Knob("Pair", _PAIRS, _PAIRS[0], "Two ways to write a kernel."),),
        _sameness,
    ),
    Lesson(
        "Why extrapolation depends on the kernel",
        "Among the points, most kernels agree. Beyond them only the kernel speaks: SE forgets the data and "
        "returns to zero, LIN carries a trend on, and PER a cycle. Here each is fitted to the same points.",
        "Find the kernel with the highest evidence. Is its forecast also the one that you would draw?",
        (
            Knob("Left", _FORECASTERS, "SE", "Fitted to the points."),
            Knob("Right", _FORECASTERS, "LIN + PER", "Fitted to the points."),
        ),
        _extrapolation,
    ),
    Lesson(
        "One point, two likelihoods",
        "The likelihood says how points scatter about the curve. A Gaussian one has no room for a far point, so it "
        "bends the curve and raises the noise of every point. A heavy-tailed one may call that point an outlier, "
        "and pays for that in evidence. Both are fitted anew whenever the point moves.",
        "Drag the large point up, on either chart. How far must it go before the two disagree? "
        "Then take it to the top, and compare the bands far away from it.",
        (Knob("Height of the point", [step / 10 for step in range(-38, 39)], -1.2, "Or drag the point itself."),),
        _outlier,
    ),
)
