"""Two plans for the same rows. Most of the doubt about them is shared, so their difference is surer than either."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.draws import OwnDraws, draws_for_sums
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.periods import Periods, sums_by
from boems_core.forecast.table import Request, on_new_values, predicted
from boems_core.gp.likelihoods.interface import Latent
from boems_core.gp.model import Model
from boems_core.gp.surface import Interval

MOST_ROWS, _DRAWS = 1_000, 4_000
_NODES = np.linspace(-4.5, 4.5, 19)  # standard deviations


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf:
    """What a plan changes against a base. `total` has the whole difference as `value`, `lower` and `upper`."""

    inputs: pd.DataFrame
    values: pd.DataFrame
    """Each row's or period's `base`, `plan` and `difference`, with the `lower` and `upper` end of its band."""
    total: Interval
    sentence: str
    warnings: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The `inputs` and the `values` side by side."""
        return pd.concat([self.inputs, self.values], axis=1)

    def __repr__(self) -> str:
        return self.sentence


class Change(NamedTuple):
    """At the coordinates `x`: the means under a base and a plan, and (count, m) draws of their difference."""

    x: Floats
    before: Floats
    after: Floats
    draws: Floats
    warnings: tuple[str, ...] = ()

    def added_up(self, labels: Indices) -> "Change":
        """With one row for each of the rows' `labels`, in their order."""
        before, after, draws = (sums_by(labels, one) for one in (self.before, self.after, self.draws))
        return Change(self.x[np.unique(labels, return_index=True)[1]], before, after, draws)

    def told(self, data: Dataset, band: Band, whose: str = "") -> WhatIf:
        """Of the `band`, only the levels and the total count. `whose` follows the target's name in the sentence."""
        plain, whole = Band.at(band.ends), self.added_up(np.zeros(len(self.x), dtype=int))
        in_all = plain.of_paths(whole.after - whole.before, whole.draws).iloc[0]
        total = Interval(*in_all.tolist()[:3])
        sentence = (
            f"The plan changes the total of {data.target}{whose} by {'+' * (total.value > 0)}{numeral(total.value, 4)} "
            f"({plain.spoken(in_all, 4)}), from {numeral(whole.before[0], 5)} to {numeral(whole.after[0], 5)}."
        )
        shown, rows = self, data.inputs_frame(self.x)
        if band.total:
            periods = Periods.of(data, self.x, band.total)
            shown = self.added_up(periods.of_row)
            rows = rows.iloc[periods.first_rows, [data.time_input] * data.is_series].reset_index(drop=True)
        values = plain.of_paths(shown.after - shown.before, shown.draws).rename(columns={"mean": "difference"})
        values = pd.concat([pd.DataFrame({"base": shown.before, "plan": shown.after}), values], axis=1)
        return WhatIf(rows, values, total, sentence, self.warnings)


def between_requests(forecaster: Forecaster, plan: Request, base: Request) -> WhatIf:
    """The `change` from the rows that the `base` asks for to those of the `plan`, with the plan's band."""
    new, old = (one.rows_ahead(forecaster)[0].x for one in (plan, base))
    return change(forecaster, new, old).told(forecaster.dataset, plan.band)


def change(forecaster: Forecaster, plan: Floats, base: Floats, shared: bool = False) -> Change:
    """Between two (m, d) arrays of coordinates. Draws that are `shared` can be added to other groups'."""
    data, time = forecaster.dataset, forecaster.dataset.time_input
    if len(plan) != len(base) or (
        time is not None and not np.allclose(plan[:, time], base[:, time], 0, data.step / 100)
    ):
        raise InputError("The two plans must have the same rows in the same order, and differ only in further inputs.")
    if np.isnan([plan, base]).any():
        raise InputError(
            "A what-if needs every input in both plans. Fill in the blanks, with labels that the data has."
        )
    if len(plan) > MOST_ROWS:
        raise InputError(f"A what-if takes at most {MOST_ROWS:,} rows, not {len(plan):,}. Compare a shorter stretch.")
    before, after = (predicted(forecaster, x, Band()).mean for x in (base, plan))
    source = draws_for_sums(forecaster, _DRAWS) if shared else OwnDraws(_DRAWS, np.random.default_rng(0))
    ends = np.rint(_DRAWS * np.cumsum([member.weight for member in forecaster.members])[:-1]).astype(int)
    normals = np.split(source.lasting(2 * len(plan)), ends)
    draws = np.vstack([_differences(*one, plan, base) for one in zip(forecaster.models, normals, strict=True)])
    draws += after - before - draws.mean(axis=0)  # so that the band lies about the difference of the two forecasts
    used, changed = forecaster.inputs_used, np.flatnonzero((plan != base).any(axis=0))
    read = {*used, *(dim for model in forecaster.models for dim in model.inputs_read)}
    idle = [f"No model uses '{data.inputs[dim].name}', so it changes nothing." for dim in changed if dim not in read]
    return Change(plan, before, after, draws, (*on_new_values(data, np.vstack([plan, base]), used), *idle))


def _differences(model: Model, normals: Floats, plan: Floats, base: Floats) -> Floats:
    """From (count, 2m) `normals`, draws of the difference of the expected values, with one function for both plans."""
    x, scaled = np.vstack([plan, base]), [model.scaling.inputs(one) for one in (plan, base)]
    mean, covariance = model.posterior.joint(np.vstack(scaled))
    variances, axes = np.linalg.eigh(covariance)
    spread = np.sqrt(np.maximum(np.diag(covariance), 1e-18))
    # The symmetric root, so that groups which share their normals err the same way.
    scores = normals @ (axes * np.sqrt(np.maximum(variances, 0.0)) @ axes.T) / spread
    expected = np.array([model.predictor.at(x, Latent(mean + node * spread, np.zeros(len(x)))).mean for node in _NODES])
    values = np.column_stack([np.interp(own, _NODES, curve) for own, curve in zip(scores.T, expected.T, strict=True)])
    return (values[:, : len(plan)] - values[:, len(plan) :]) * (scaled[0] != scaled[1]).any(axis=1)
