"""What a reader is told of the rows that count for little or nothing in a model."""

from collections.abc import Sequence

import numpy as np

from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.gp.observations.observations import Target
from boems_core.prepare.asides import Aside

_NAMED = 3
_GAP_WITHIN_A_SHOCK = 3  # rows, such as a closed weekend
_UNDO = "--outliers keep undoes that."


def notes_on_rows(seen: Dataset, asides: Sequence[Aside], target: Target) -> list[str]:
    notes = []
    if target.closures:
        words = [closure.words for closure in target.closures]
        when = ", ".join(words[:_NAMED]) + (f" and at {len(words) - _NAMED} more such times" if words[_NAMED:] else "")
        notes.append(f"'{seen.target}' is always 0 {when}. It is forecast as 0 then, whatever else applies.")
    if outliers := [aside for aside in asides if aside.reason == "outlier"]:
        worst = sorted(outliers, key=lambda aside: -abs(seen.y[aside.row] - aside.expected))[:_NAMED]
        named = ", ".join(f"{seen.place_of(one.row)} ({numeral(seen.y[one.row], 6)})" for one in worst)
        notes.append(
            f"{len(outliers):,} of the rows {'were' if outliers[1:] else 'was'} set aside as too unlike the rest"
            f"{', most of all' if outliers[_NAMED:] else ':'} {named}. The forecast allows for more such rows. {_UNDO}"
        )
    rows = np.array([aside.row for aside in asides if aside.reason == "shock"])
    for shock in np.split(rows, 1 + np.flatnonzero(np.diff(rows) > _GAP_WITHIN_A_SHOCK))[-_NAMED:] if len(rows) else ():
        notes.append(
            f"The {len(shock):,} rows from {seen.place_of(shock[0])} to {seen.place_of(shock[-1])} were set aside as "
            f"a shock that has passed. {_UNDO}"
        )
    if partial := [aside.row for aside in asides if aside.reason == "part period"]:
        notes.append(f"Set aside as only part of a period: {' and '.join(map(seen.place_of, partial))}.")
    return notes
