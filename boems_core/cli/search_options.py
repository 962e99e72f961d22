"""The options that decide a search, declared once for every command that runs one."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from boems_core.cli.option_groups import Command, flag, with_group
from boems_core.gp.priors import PRIOR_SETS
from boems_core.search.settings import KERNEL_CHOICES, SearchSettings
from boems_core.search.strategies import STRATEGIES

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or the id of a kept run.")]
Out = Annotated[
    Path | None, typer.Option(metavar="RUN", help="Write the run here. Default: with the dashboard's runs.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
WorkerCount = Annotated[int | None, typer.Option(metavar="N", help="Processes to use. Default: one per core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

_FLAGS = (
    ("strategy", str, "NAME", f"{', '.join(STRATEGIES)}. Default: auto."),
    ("kernels", str, "A,B", f"Base kernels, from {', '.join(KERNEL_CHOICES)}."),
    ("budget", int, "N", "How many models to fit. Default: 50."),
    ("seconds", float, "S", "Stop after this long."),
    ("score", str, "NAME", "laplace (default), bic or loglik."),
    ("engine", str, "NAME", "fast (default), or gpy: the paper's own fitting."),
    ("seed", int, "N", "The same seed gives the same run. Default: 0."),
    ("holdout", float, "FRACTION", "Test on the end of a series, or on a random part of a table."),
    ("inner_budget", int, "N", "New candidates that evolution rates for each fit. Default: 50."),
    ("start", str, "KERNEL", 'The first model, such as "LIN*PER + SE".'),
    ("period", str, "P", "A known period, such as 12, 1y or 7d. Several take commas."),
    ("max_size", int, "N", "The most base kernels in a model."),
    ("priors", str, "NAME", f"Hyperpriors: {', '.join(PRIOR_SETS)}."),
    ("transform", str, "NAME", "Of the target: auto, none or log."),
    ("population", int, "N", "The size of the evolving population."),
    ("crossover", float, "RATE", "The share of the population that mates."),
    ("mutation", float, "RATE", "The share of the population that mutates."),
)


def with_search_options(only: tuple[str, ...] = (), but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Replace a command's parameter `settings: SearchSettings` by the flags that fill it."""
    flags = [flag("The search", *row) for row in _FLAGS if row[0] not in but and (row[0] in only or not only)]
    return with_group("settings", SearchSettings, flags)
