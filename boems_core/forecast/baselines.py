"""Simple forecasts that a model must beat, each with the normal band that its own errors give."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.gp.observations.predictive import Predictive

_SMALLEST_SPREAD = 1e-9  # of the target's


def baselines(training: Dataset, x: Floats, periods: tuple[float, ...]) -> dict[str, Predictive]:
    """By name, at the coordinates `x`. For a series those lie after the training rows."""
    if training.time_input is None:
        found = {"Average": (np.full(len(x), training.y.mean()), np.full(len(x), training.y.std()))}
    else:
        times, column = x[:, training.time_input], training.inputs[training.time_input]
        span = np.ptp(training.x[:, training.time_input])
        found = {"Naive (last value)": _repeating(training, times, training.step)}
        for period in periods:
            if period < span:
                found[f"Seasonal naive ({column.format_length(period)})"] = _repeating(training, times, period)
    found["Linear"] = _linear(training, x)
    floor = _SMALLEST_SPREAD * training.y.std()
    return {name: Predictive.single(mean, np.maximum(std, floor)) for name, (mean, std) in found.items()}


def _repeating(training: Dataset, times: Floats, period: float) -> tuple[Floats, Floats]:
    """The value a whole number of periods earlier, as if it had wandered at random since."""
    known = training.x[:, training.time_input or 0]

    def value_at(when: Floats) -> Floats:
        return training.y[np.searchsorted((known[1:] + known[:-1]) / 2, when, side="right")]

    later = known >= min(known[0] + period - training.step / 2, known[-1])
    spread = np.sqrt(np.mean((training.y[later] - value_at(known[later] - period)) ** 2))
    cycles = np.maximum(np.ceil((times - known[-1] - training.step / 2) / period), 1)
    return value_at(times - cycles * period), spread * np.sqrt(cycles)


def _linear(training: Dataset, x: Floats) -> tuple[Floats, Floats]:
    centre = training.x.mean(axis=0)
    known, new = (_design(training, rows, centre) for rows in (training.x, x))
    inverse = np.linalg.pinv(known.T @ known, hermitian=True)
    slopes = inverse @ (known.T @ training.y)
    variance = np.sum((training.y - known @ slopes) ** 2) / max(len(known) - known.shape[1], 1)
    return new @ slopes, np.sqrt(variance * (1 + np.einsum("ij,ij->i", new @ inverse, new)))


def _design(training: Dataset, x: Floats, centre: Floats) -> Floats:
    scale = np.where(np.ptp(training.x, axis=0) > 0, training.x.std(axis=0), 1.0)
    columns = [
        x[:, [dim]] == np.arange(1, len(column.levels)) if column.levels else (x[:, dim] - centre[dim]) / scale[dim]
        for dim, column in enumerate(training.inputs)
    ]
    return np.column_stack([np.ones(len(x)), *columns])
