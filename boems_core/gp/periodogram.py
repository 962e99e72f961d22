"""How much of a series each frequency explains. The power averages 1 for white noise."""

import numpy as np

from boems_core.base.arrays import Floats

_OVERSAMPLING = 8
_LONGEST_GRID = 2**17
# Irregular times have no highest frequency. This many cycles in a usual gap are looked for.
_CYCLES_IN_A_GAP = 20
_MOST_FREQUENCIES = 2**16
_FREQUENCIES_IN_A_PEAK = 5
_SPREAD_CELLS = 6
_ON_LATTICE = 0.9


def finest_spacing(x: Floats) -> float:
    """The step of the lattice on which nearly all the values lie, which hides shorter cycles; 0 if there is none."""
    gaps = np.diff(np.unique(x))
    if not len(gaps):
        return 0.0
    for step in np.quantile(gaps, [0.5, 0.1, 0.0], method="lower"):
        # Months differ by a tenth, and rounded decimals jitter.
        multiples = gaps / gaps[np.abs(gaps / step - 1) < 0.12].mean()
        if np.mean(np.abs(multiples - np.maximum(np.rint(multiples), 1)) < 0.12) >= _ON_LATTICE:
            return float(step)
    return 0.0


def is_regular(x: Floats) -> bool:
    """Whether the usual gap is also the finest."""
    gaps = np.diff(np.unique(x))
    return not len(gaps) or bool(finest_spacing(x) > 0.75 * np.quantile(gaps, 0.5, method="lower"))


def binned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Frequencies and power, by one FFT of the rows laid on a grid. It is exact for regular rows, gaps or not."""
    gaps = np.diff(np.unique(x))
    if len(gaps) < 3:
        return np.empty(0), np.empty(0)
    span = float(np.ptp(x))
    step = max(float(np.median(gaps)), span / _LONGEST_GRID)
    cell = step / 2
    centred = y - y.mean()
    grid = np.bincount(np.rint((x - x.min()) / cell).astype(int), centred)
    length = 1 << int(np.ceil(np.log2(len(grid) * _OVERSAMPLING)))
    frequency = np.fft.rfftfreq(length, cell)
    power = np.abs(np.fft.rfft(grid, length)) ** 2 / (centred @ centred or 1.0)
    seen_twice = (frequency >= 1.5 / span) & (frequency <= 0.51 / step)
    return frequency[seen_twice].astype(float), power[seen_twice]


def lomb_scargle(x: Floats, y: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Frequencies and power of the weighted least-squares sine at each, far past the usual gap's Nyquist frequency."""
    gaps = np.diff(np.unique(x))
    if len(gaps) < 3:
        return np.empty(0), np.empty(0)
    span, lattice = float(np.ptp(x)), finest_spacing(x)
    highest = min(_CYCLES_IN_A_GAP * len(gaps) / span, 0.5 / lattice if lattice else np.inf)
    spacing = 1 / (_FREQUENCIES_IN_A_PEAK * span)
    count = min(int(highest / spacing) + 1, _MOST_FREQUENCIES)
    weights = np.full(len(x), 1 / len(x)) if weights is None else weights / weights.sum()
    turns, centred = (x - x.min()) * spacing, y - weights @ y
    along = _fourier_sums(turns, weights * centred, count)
    doubled = _fourier_sums(2 * turns, weights, count)
    # Turned by half the angle of `doubled`, the cosine and the sine are orthogonal on these rows.
    along = along * np.exp(-0.5j * np.angle(doubled))
    balance = np.minimum(np.abs(doubled), 1 - 1e-3)
    explained = 2 * (along.real**2 / (1 + balance) + along.imag**2 / (1 - balance))
    power = explained / (weights @ centred**2 or 1.0) * (len(x) - 1) / 2
    first = int(np.ceil(1.5 * _FREQUENCIES_IN_A_PEAK))
    return spacing * np.arange(first, count, dtype=np.float64), power[first:]


def _fourier_sums(turns: Floats, values: Floats, count: int) -> np.ndarray:
    """Σ values·exp(−2πi·k·turns) for k below `count`, by spreading each row over a grid as a Gaussian."""
    cells = 1 << int(np.ceil(np.log2(4 * count)))
    places = turns * cells
    near = np.floor(places)[:, None] + np.arange(1 - _SPREAD_CELLS, _SPREAD_CELLS + 1)
    width = 2 * _SPREAD_CELLS / (3 * np.pi)  # the Gaussian's variance, in cells
    shares = values[:, None] * np.exp(-0.5 * (near - places[:, None]) ** 2 / width)
    grid = np.bincount((near.astype(int) % cells).ravel(), shares.ravel(), cells)
    blur = np.sqrt(2 * np.pi * width) * np.exp(-2 * width * (np.pi * np.arange(count) / cells) ** 2)
    return np.fft.rfft(grid)[:count] / blur
