"""Checks on a model's errors, which are independent and standard normal if the model is right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from boems_core.base.arrays import Floats, Indices
from boems_core.base.numerals import numeral
from boems_core.explain.quantities import length
from boems_core.gp.likelihoods.circular import Circular
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.model import Model
from boems_core.gp.periodogram import binned, is_regular, lomb_scargle

_ALARM = 0.01
_MOST_LAGS = 40


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the model's rows. In a series each is predicted from those before it; in a table, from all others."""

    model: Model

    @cached_property
    def left_out(self) -> Floats:
        mean, variance = self.model.posterior.leave_one_out
        return (self.model.posterior.rows.y - mean) / np.sqrt(variance)

    @property
    def _is_normal(self) -> bool:
        """Otherwise the errors are those of the sites, which are only uncorrelated."""
        return self.model.fit.noise.likelihood in (GAUSSIAN, Circular.name)

    @cached_property
    def errors(self) -> Floats:
        return self.model.posterior.innovations if self.model.dataset.is_series else self.left_out

    @cached_property
    def along(self) -> Floats:
        """What the errors are plotted against: time, or the prediction."""
        time = self.model.dataset.time_input
        return self.model.leave_one_out().mean if time is None else self.model.dataset.x[self.model.rows, time]

    @cached_property
    def unlikely(self) -> Indices:
        """Places in `errors` that are further from their neighbours than one dataset in twenty would have."""
        return np.flatnonzero((np.abs(self.left_out) > -ndtri(0.025 / len(self.left_out))) & self._is_normal)

    @property
    def notes_on_outliers(self) -> list[str]:
        """For a reader who has no picture with the unlikely rows ringed."""
        if not len(self.unlikely) or not self._is_normal:
            return []
        data, row = self.model.dataset, self.model.rows[np.abs(self.left_out).argmax()]
        column = data.inputs[dim := data.time_input or 0]
        which = ", most of all" if len(self.unlikely) > 1 else ":"
        return [
            f"The model finds {len(self.unlikely):,} of the rows very unlikely{which} the value "
            f"{numeral(data.y[row], 7)} at {column.name} {column.format_value(data.x[row, dim])}. Check it."
        ]

    @cached_property
    def autocorrelation(self) -> Floats:
        """From lag 1."""
        centred = self.errors - self.errors.mean()
        lags = range(1, min(_MOST_LAGS, len(centred) // 4) + 1)
        return np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred or 1.0)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        return (binned if is_regular(self.along) else lomb_scargle)(self.along, self.errors)

    @property
    def power_limit(self) -> float:
        """What the highest peak of white noise passes once in a hundred times."""
        frequency = self.spectrum[0]
        chances = max(len(self.errors), 2 * frequency.max(initial=0) * np.ptp(self.along))
        return float(np.log((len(self.errors) if is_regular(self.along) else chances) / _ALARM))

    @property
    def normal_quantiles(self) -> tuple[Floats, Floats]:
        """As they should be, and as they are. A count or a zero takes a random place within its own probability."""
        count, errors = len(self.errors), self.errors
        if not self._is_normal:
            predictive, y = self.model.leave_one_out(), self.model.dataset.y[self.model.rows]
            below, up_to = predictive.cdf(y - 1e-12 * y.std()), predictive.cdf(y)
            rng = np.random.default_rng([count, 1])  # not a usual seed, from which simulated rows may have come too
            places = below + rng.random(count) * (up_to - below)
            errors = ndtri(np.clip(places, 1e-9, 1 - 1e-9))
        return ndtri((np.arange(count) + 0.5) / count), np.sort(errors)

    @cached_property
    def checks(self) -> dict[str, str | None]:
        """Those that suit the data, each with its finding if it failed."""
        found: dict[str, str | None] = {}
        if self.model.dataset.is_series:
            found |= {"no autocorrelation": self._memory(), "no cycle": self._cycle()}
        if self._is_normal:
            found |= {"steady size": self._changing_size(), "normal tails": self._tails()}
        return found

    @property
    def findings(self) -> list[str]:
        """A sentence for each kind of structure that is left over."""
        return list(filter(None, self.checks.values()))

    def _memory(self) -> str | None:
        n, correlations = len(self.errors), self.autocorrelation
        if not len(correlations):
            return None
        ljung_box = n * (n + 2) * np.sum(correlations**2 / (n - 1 - np.arange(len(correlations))))
        if chdtrc(len(correlations), ljung_box) >= _ALARM:
            return None
        lag = int(np.argmax(np.abs(correlations)))
        return (
            f"Structure is left over: errors {lag + 1} row{'s' * bool(lag)} apart have a correlation of "
            f"{correlations[lag]:.2f}. A larger budget or more base kernels may capture it."
        )

    def _cycle(self) -> str | None:
        frequency, power = self.spectrum
        if not len(power) or power.max() <= self.power_limit:
            return None
        column = self.model.dataset.inputs[self.model.dataset.time_input or 0]
        return f"A cycle of about {length(column, 1 / frequency[power.argmax()])} is left in the errors."

    def _changing_size(self) -> str | None:
        ranks = [np.argsort(np.argsort(values)) for values in (self.along, np.abs(self.errors))]
        correlation = np.corrcoef(ranks[0], ranks[1])[0, 1]
        if 2 * ndtr(-abs(correlation) * np.sqrt(len(self.errors) - 1)) >= _ALARM:
            return None
        way = "grow" if correlation > 0 else "shrink"
        if not self.model.dataset.is_series:  # whose forecast sets its band by the level
            return f"The errors {way} with the prediction, so the noise is only a typical row's."
        return f"The errors {way} with time, so the band is too wide at one end and too narrow at the other."

    def _tails(self) -> str | None:
        standard = (self.errors - self.errors.mean()) / (self.errors.std() or 1.0)
        if np.mean(standard**4) - 3 <= max(1.0, 3 * np.sqrt(24 / len(standard))):
            return None
        return "Large errors are more common than a normal distribution allows, so trust wide bands less."
