"""The options that say what a forecast reports."""

from typing import Annotated

import typer

from boems_core.forecast.periods import TOTALS

Total = Annotated[str | None, typer.Option(metavar="|".join(TOTALS), help="Add the rows up by period, with a band.")]
Noise = Annotated[
    bool, typer.Option("--noise/--no-noise", help="The band of a new observation, or of the value to be expected.")
]
Above = Annotated[float | None, typer.Option(metavar="VALUE", help="Add each row's chance of passing this value.")]
Paths = Annotated[int, typer.Option(metavar="N", help="Add N possible futures, a column each.")]
