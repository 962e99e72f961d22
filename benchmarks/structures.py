"""Series and tables with a known structure that is none of auto's starting models.

Each kind is drawn twice, with other periods, places and sizes: once for tuning and once for reporting.
"""

from typing import NamedTuple

import numpy as np

ROWS, TABLE_ROWS, INPUTS, NOISE = 180, 160, 7, 0.25
HALVES = ("tuning", "reported")


class Drawn(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    kernel: str
    """The true structure, with values from which a fit finds it."""


def wave(t, period, rng):
    """A periodic shape with two overtones and a standard deviation of 1."""
    phases, sizes = rng.uniform(0, 2 * np.pi, 3), np.array([1, *rng.uniform(0, 0.5, 2)])
    shape = sizes @ np.sin(np.outer([1, 2, 3], 2 * np.pi * t / period) + phases[:, None])
    return shape / shape.std()


def wander(t, lengthscale, rng):
    covariance = np.exp(-0.5 * ((t[:, None] - t) / lengthscale) ** 2) + 1e-8 * np.eye(len(t))
    draw = np.linalg.cholesky(covariance) @ rng.standard_normal(len(t))
    return (draw - draw.mean()) / draw.std()


def series(kind, rng):
    t, noise = np.arange(float(ROWS)), rng.normal(0, NOISE, ROWS)
    short, long, at = rng.uniform(6, 11), rng.uniform(17, 29), round(rng.uniform(0.35, 0.7) * ROWS) + 0.5
    first, second, after, ramp = wave(t, short, rng), wave(t, long, rng), t > at, t / ROWS
    p, q, cut = f"PER(period={short})", f"PER(period={long})", f"location={at}, width=0.3"
    signal, kernel = {
        "two cycles": (first + 0.6 * second, f"{p} + {q}"),
        "two cycles on a trend": (0.5 * first + second + 4 * ramp, f"{p} + {q} + LIN"),
        "a growing cycle": ((0.1 + 2 * ramp) * first + wander(t, 35, rng), f"LIN(offset=-9)*{p} + SE"),
        "a cycle that stops": (first * ~after + 2 * ramp, f"CP({p}, C, {cut}) + LIN"),
        "a cycle that starts": (first * after + 0.7 * second, f"CP(C, {p}, {cut}) + {q}"),
        "a change of period": (np.where(after, second, first), f"CP({p}, {q}, {cut})"),
        "a break in the slope": (4 * ramp - 9 * after * (t - at) / ROWS + 0.6 * first, f"CP(LIN, LIN, {cut}) + {p}"),
        "a shift under a cycle": (1.2 * after + first + 3 * ramp, f"CP(C, C, {cut}) + {p} + LIN"),
        "growing noise": (first + 3 * ramp + 4 * ramp * noise, f"{p} + LIN + WN*LIN(offset=-45)"),
        "a change of noise": (second + 2.5 * after * noise, f"{q} + CP(WN, WN, {cut})"),
        "one cycle times another": (first * (1 + 0.8 * second), f"{p}*{q}"),
    }[kind]
    return Drawn(t, signal + noise, kernel)


def table(kind, rng):
    x = rng.uniform(-2, 2, (TABLE_ROWS, INPUTS))
    places = rng.permutation(INPUTS)[:5]
    (a, b, c, d, e), numbers = x.T[places], places + 1
    signal, kernel = {
        "one interaction": (np.sin(1.5 * a) * np.cos(b) * 2 + 0.5 * c, "SE_{}*SE_{} + LIN_{}"),
        "two interactions": (np.sin(a * b) + 0.6 * c * d, "SE_{}*SE_{} + LIN_{}*LIN_{}"),
        "a slope that varies": (a * np.sin(2 * b) + np.cos(2 * c) + 0.4 * d, "LIN_{}*SE_{} + SE_{} + LIN_{}"),
        "three together": (0.5 * a * b * c + np.sin(2 * d) + 0.3 * e, "LIN_{}*LIN_{}*LIN_{} + SE_{} + LIN_{}"),
    }[kind]
    return Drawn(x, signal + rng.normal(0, NOISE, TABLE_ROWS), kernel.format(*numbers))


KINDS = dict.fromkeys(
    (
        "two cycles",
        "two cycles on a trend",
        "a growing cycle",
        "a cycle that stops",
        "a cycle that starts",
        "a change of period",
        "a break in the slope",
        "a shift under a cycle",
        "growing noise",
        "a change of noise",
        "one cycle times another",
    ),
    series,
) | dict.fromkeys(("one interaction", "two interactions", "a slope that varies", "three together"), table)


def drawn(kind, half):
    return KINDS[kind](kind, np.random.default_rng([list(KINDS).index(kind), HALVES.index(half)]))
