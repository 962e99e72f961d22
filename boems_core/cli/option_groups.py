"""Groups of flags that several commands share, each filling one parameter of the command."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from boems_core.base.declared import Declaration, declarations

Command = Callable[..., None]
_PLUGIN_HELP = "Run this file first, for the kernels and strategies that it registers. May be repeated."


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
    from boems_core.base.plugins import run_plugin_file

    for path in plugin:
        run_plugin_file(path)
