"""The next experiments, from a sheet of past ones."""

from collections.abc import Mapping
from typing import Any

from boems_core.api.keywords import SheetKeywords, with_keywords
from boems_core.base.seeds import Seed
from boems_core.lab.bayesopt.sheet import Sheet, open_sheet
from boems_core.lab.bayesopt.suggesting import Suggestions, suggestions_for
from boems_core.reading.options import ReadOptions


@with_keywords
def suggest(
    data: Any,
    y: str | None,
    direction: str,
    count: int = 4,
    ranges: Mapping[str, Any] | None = None,
    *,
    seed: Seed = 0,
    **reading: SheetKeywords,
) -> Suggestions:
    """Returns the next `count` experiments to try, each with its expected result and a reason.

    data: a file or a DataFrame with a row for each experiment. One without a result is under way.
    y: the column of results.
    direction: "minimize" or "maximize".
    ranges: by input, (low, high), which "int" or "log" may follow, or a list of choices. By default, the sheet's.
    seed: the same one gives the same rows.
    reading: the options for reading that follow.

    >>> from boems_core import suggest
    >>> past = {"dose": [1.0, 2.5, 4.0, 7.5, 9.0], "effect": [1.1, 2.2, 2.9, 2.4, 1.5]}
    >>> list(suggest(past, "effect", "maximize", 2, {"dose": (0, 10)}).rows)
    ['dose', 'effect', 'expected', 'lower', 'upper', 'reason']
    """
    options = ReadOptions(y=y, **reading)
    return suggestions_for(Sheet.of(open_sheet(data, options), options), direction, count, ranges or {}, seed)
