"""Two plans for the same rows. Most of the doubt about them is shared, so their difference is surer than either."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.numerals import numeral
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.periods import Periods
from boems_core.forecast.table import Request, on_new_values, predicted
from boems_core.gp.likelihoods.interface import Latent
from boems_core.gp.model import Model
from boems_core.gp.surface import Interval

MOST_ROWS, _DRAWS = 1_000, 4_000
_NODES = np.linspace(-4.5, 4.5, 19)  # standard deviations


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf:
    """What a plan changes against a base. `table` has each row's or period's `base`, `plan` and `difference`, with
    the `lower` and `upper` end of its band. `total` has the whole difference as `value`, `lower` and `upper`."""

    table: pd.DataFrame
    total: Interval
    sentence: str
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return self.sentence


def between_requests(forecaster: Forecaster, plan: Request, base: Request) -> WhatIf:
    """`what_if` for the rows that these ask for, with the `plan`'s band."""
    return what_if(forecaster, plan.rows_ahead(forecaster)[0].x, base.rows_ahead(forecaster)[0].x, plan.band)


def what_if(forecaster: Forecaster, plan: Floats, base: Floats, band: Band) -> WhatIf:
    """Of two (m, d) arrays of coordinates. Of the `band`, only the level and the total count."""
    data, time, band = forecaster.dataset, forecaster.dataset.time_input, Band(band.level, total=band.total)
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
    before, after = (predicted(forecaster, x, band).mean for x in (base, plan))
    rng, counts = np.random.default_rng(0), [round(_DRAWS * member.weight) for member in forecaster.members]
    draws = np.vstack([_differences(*one, plan, base, rng) for one in zip(forecaster.models, counts, strict=True)])
    draws += after - before - draws.mean(axis=0)  # so that the band lies about the difference of the two forecasts
    whole = band.of_paths(np.array([after.sum() - before.sum()]), draws.sum(axis=1, keepdims=True))
    total, rows = Interval(*whole.iloc[0].tolist()), data.inputs_frame(plan)
    sentence = (
        f"The plan changes the total of {data.target} by {'+' * (total.value > 0)}{numeral(total.value, 4)} "
        f"({band.level:g}% band: {numeral(total.lower, 4)} to {numeral(total.upper, 4)}), "
        f"from {numeral(before.sum(), 5)} to {numeral(after.sum(), 5)}."
    )
    if band.total:
        periods = Periods.of(data, plan, band.total)
        before, after, draws = map(periods.sums, (before, after, draws))
        rows = rows.iloc[periods.first_rows, [] if time is None else [time]].reset_index(drop=True)
    values = band.of_paths(after - before, draws).rename(columns={"mean": "difference"})
    table = pd.concat([rows, pd.DataFrame({"base": before, "plan": after}), values], axis=1)
    used, changed = forecaster.inputs_used, np.flatnonzero((plan != base).any(axis=0))
    idle = [f"No model uses '{data.inputs[dim].name}', so it changes nothing." for dim in changed if dim not in used]
    return WhatIf(table, total, sentence, (*on_new_values(data, np.vstack([plan, base]), used), *idle))


def _differences(model: Model, count: int, plan: Floats, base: Floats, rng: np.random.Generator) -> Floats:
    """(count, m) draws of the difference of the expected values, with the same function under both plans."""
    x, scaled = np.vstack([plan, base]), np.vstack([model.scaling.inputs(one) for one in (plan, base)])
    # A row that the plans share is drawn once, and so differs by exactly nothing.
    distinct, places = np.unique(scaled, axis=0, return_inverse=True)
    mean, covariance = model.posterior.joint(distinct)
    variances, axes = np.linalg.eigh(covariance)
    spread = np.sqrt(np.maximum(np.diag(covariance), 1e-18))
    normal = rng.standard_normal((count, len(mean))) @ (axes * np.sqrt(np.maximum(variances, 0.0))).T / spread
    latents = (Latent((mean + node * spread)[places], np.zeros(len(x))) for node in _NODES)
    expected = np.array([model.predictor.at(x, latent).mean for latent in latents])
    values = np.column_stack([np.interp(normal[:, at], _NODES, expected[:, row]) for row, at in enumerate(places)])
    return values[:, : len(plan)] - values[:, len(plan) :]
