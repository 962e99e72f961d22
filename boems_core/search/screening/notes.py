"""What a reader is told of the rows that no model was fitted to, and of what was assumed of the target."""

from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.gp.observations.observations import Target
from boems_core.search.screening.findings import Screening
from boems_core.search.settings import SearchSettings

_NAMED = 3
_UNDO = "--outliers keep undoes that."


def place_of(data: Dataset, row: int) -> str:
    column = data.inputs[dim := data.time_input or 0]
    value = column.format_value(data.x[row, dim])
    return value if column.kind == "time" else f"{column.name} {value}"


def notes_on_rows(seen: Dataset, screening: Screening, target: Target) -> list[str]:
    notes = []
    if target.closures:
        words = [closure.words for closure in target.closures]
        when = ", ".join(words[:_NAMED]) + (f" and at {len(words) - _NAMED} more such times" if words[_NAMED:] else "")
        notes.append(f"'{seen.target}' is always 0 {when}. It is forecast as 0 then, whatever else applies.")
    if outliers := [aside for aside in screening.asides if aside.reason == "outlier"]:
        worst = sorted(outliers, key=lambda aside: -abs(seen.y[aside.row] - aside.expected))[:_NAMED]
        named = ", ".join(f"{place_of(seen, one.row)} ({numeral(seen.y[one.row], 6)})" for one in worst)
        notes.append(
            f"{len(outliers):,} of the rows {'were' if outliers[1:] else 'was'} set aside as too unlike the rest"
            f"{', most of all' if outliers[_NAMED:] else ':'} {named}. The band allows for more such rows. {_UNDO}"
        )
    for shock in screening.shocks[-_NAMED:]:
        first, last = (place_of(seen, aside.row) for aside in (shock[0], shock[-1]))
        notes.append(
            f"The {len(shock):,} rows from {first} to {last} were set aside as "
            f"a shock that has passed. The forecast assumes that it won't return. {_UNDO}"
        )
    if partial := [aside.row for aside in screening.asides if aside.reason == "part period"]:
        notes.append(f"Set aside as only part of a period: {' and '.join(place_of(seen, row) for row in partial)}.")
    return notes


def notes_on_target(seen: Dataset, settings: SearchSettings, target: Target) -> list[str]:
    if target.is_count and settings.counts is None:
        return [f"'{seen.target}' is taken as a count, so its band is in whole numbers. --no-counts undoes that."]
    return []
