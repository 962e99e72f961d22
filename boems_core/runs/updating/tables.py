"""A run's updates as tables."""

from collections.abc import Sequence

import pandas as pd

from boems_core.forecast.holdout import OURS, best_baseline
from boems_core.runs.updating.record import Update


def updates_table(updates: Sequence[Update]) -> pd.DataFrame:
    """How each earlier forecast did, the oldest first."""

    def row(update: Update) -> dict[str, object]:
        found: dict[str, object] = {"tested on": update.span, "rows added": update.added, "revised": update.revised}
        if outcomes := update.outcomes:
            found |= {
                "RMSE": outcomes[OURS].rmse,
                "baseline RMSE": outcomes[best_baseline(outcomes)].rmse,
                "% in the 95% band": 100 * outcomes[OURS].covered.mean(),
                "forecast total": update.forecast_total,
                "actual total": update.total,
            }
        return found | {"kernel before": update.kernel_before}

    return pd.DataFrame(map(row, updates))


def revisions_table(update: Update) -> pd.DataFrame:
    """The old rows that this `update` changed most."""
    return pd.DataFrame(update.revisions, columns=["row", "before", "now"])
