"""The options of every command that takes DATA, declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from boems_core.data.dataset import Dataset
from boems_core.data.options import Aggregate, DecimalMark, Every, ReadOptions

DataArgument = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A data file, or a sample such as sample:airline.", show_default=False
    ),
]


def _option(name: str, kind: Any, metavar: str | None, text: str, flags: str = "") -> inspect.Parameter:
    option = typer.Option(
        flags or f"--{name}",
        metavar=metavar,
        help=text,
        rich_help_panel="Reading the data",
        show_default=False,
    )
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


_OPTIONS = (
    _option(
        "x", list[str], "COLUMN", "An input, by name or number. Repeat it for several, or for a split date."
    ),
    _option("y", str, "COLUMN", "The target, by name or number."),
    _option("sheet", str, "SHEET", "The sheet of a workbook, by name or number."),
    _option("where", list[str], "COLUMN=VALUE", "Keep only these rows. Repeatable."),
    _option("missing", list[str], "CODE", "A value that means 'missing', such as -999. Repeatable."),
    _option(
        "dayfirst", bool, None, "Whether 01/02/2024 is in February or January.", "--dayfirst/--monthfirst"
    ),
    _option("decimal", DecimalMark, None, "The decimal mark, where 1,234 could be read either way."),
    _option("wide", bool, None, "Periods (years, months, dates) run across the columns.", "--wide/--long"),
    _option("since", str, "DATE", "Keep rows from this date or number on."),
    _option("until", str, "DATE", "Keep rows up to and including this date or number."),
    _option(
        "every", Every, "PERIOD", "Make one row for each minute, hour, day, week, month, quarter or year."
    ),
    _option("aggregate", Aggregate, None, "How --every combines rows (default: mean)."),
)


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `options: ReadOptions` by the flags that fill it."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        flags = {option.name: arguments.pop(option.name) for option in _OPTIONS}
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in flags.items()
            if value is not None
        }
        command(**arguments, options=ReadOptions(**given))

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [*(parameter for name, parameter in own.items() if name != "options"), *_OPTIONS]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def print_notes(dataset: Dataset) -> None:
    """Tell the user, on standard error, what was guessed, dropped or retyped."""
    for note in dataset.notes:
        typer.echo(f"Note: {note}", err=True)
