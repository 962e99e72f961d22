"""The arguments and options that several commands share, and the notes that reading their data gives."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from boems_core.api.keywords import settings_from
from boems_core.base.declared import Declaration, declarations
from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.base.plugins import run_plugin_file
from boems_core.data.dataset import Dataset
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings

Command = Callable[..., None]
_PLUGIN_HELP = "Run this file first, for the kernels and strategies that it registers. May be repeated."
DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:airline.", show_default=False)
]
DataOrRun = Annotated[str, typer.Argument(metavar="DATA|RUN", help="Data to search first, or a run.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or the id of a kept run.")]
Out = Annotated[
    Path | None, typer.Option(metavar="RUN", help="Write the run here. Default: with the dashboard's runs.")
]
BandLevels = Annotated[str, typer.Option(metavar="PERCENT", help="What the band holds. Several: 95,80.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
WorkerCount = Annotated[int | None, typer.Option(metavar="N", help="Processes to use. Default: one per core, up to 8.")]
By = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Search each group on its own. Repeat it if several columns name a group."),
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def _flag(panel: str, name: str, kind: Any, metavar: str | None, text: str, flags: str = "") -> inspect.Parameter:
    spelling = flags or f"--{name.replace('_', '-')}"
    option = typer.Option(spelling, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def declared_flags(panel: str, settings: type) -> list[inspect.Parameter]:
    """A flag for each setting that users may give."""

    def flag_of(name: str, one: Declaration) -> inspect.Parameter:
        choices = f" Choose from {', '.join(one.choices)}." if one.choices else ""
        usual = ",".join(map(str, one.default)) if isinstance(one.default, tuple) else one.default
        default = "" if one.default is None or one.repeatable or one.kind is bool else f" Default: {usual}."
        metavar = one.metavar or {int: "N", str: "NAME"}.get(one.kind)
        kind = list[str] if one.repeatable else one.kind
        return _flag(panel, name, kind, metavar, one.help + choices + default, one.flags)

    return [flag_of(name, one) for name, one in declarations(settings).items() if one.label]


def with_group(
    parameter: str | None, build: Callable[..., object], flags: Sequence[inspect.Parameter], after: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """`build` gets the flags that were given, and its result is passed as `parameter`, if there is one.

    Before them it gets the parameters named in `after`, which outer groups have filled.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**arguments: Any) -> None:
            values = {one.name: arguments.pop(one.name) for one in flags}
            given = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items() if v is not None}
            built = build(*(arguments[name] for name in after), **given)
            command(**arguments, **({parameter: built} if parameter else {}))

        own = inspect.signature(command, eval_str=True).parameters
        parameters = [*(one for name, one in own.items() if name != parameter), *flags]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {one.name: one.annotation for one in parameters}
        return with_flags

    return decorate


def with_plugin_option(command: Command) -> Command:
    """Adds `--plugin`, whose files are run before any other option is checked."""
    return with_group(None, _run_plugins, [_flag("Options", "plugin", list[Path], "FILE.py", _PLUGIN_HELP)])(command)


def _run_plugins(plugin: tuple[Path, ...] = ()) -> None:
    for path in plugin:
        run_plugin_file(path)


def with_search_options(only: tuple[str, ...] = (), but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Replace a command's parameter `settings: SearchSettings` by the flags that fill it."""
    flags = declared_flags("The search", SearchSettings)
    chosen = [one for one in flags if one.name not in but and (one.name in only or not only)]
    return with_group("settings", settings_from, chosen, after=("options",))


with_data_options = with_group("options", ReadOptions, declared_flags("Reading the data", ReadOptions))
"""Replaces a command's parameter `options: ReadOptions` by the flags that fill it."""


def print_notes(notes: Iterable[str]) -> None:
    """Tell the user, on standard error, what was guessed, dropped or retyped."""
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def warn(warnings: Iterable[str]) -> None:
    """Tell the user, on standard error, what puts a result in doubt."""
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)


def load_noting(data: str, options: ReadOptions, fewest: int = MIN_ROWS) -> Dataset:
    """The dataset in the file or sample `data`, of at least `fewest` rows, once its notes are printed."""
    dataset = load_dataset(data, options, fewest)
    print_notes(dataset.notes)
    return dataset


def levels_in(text: str) -> list[float]:
    """The percentages of --level."""
    try:
        return [float(one) for one in text.split(",")]
    except ValueError:
        raise InputError(f"--level takes percentages such as 95, or 95,80, and not '{text}'.") from None
