"""`--plugin`, for every command that may meet a strategy or a kernel."""

from pathlib import Path

from boems_core.cli.option_groups import Command, flag, with_group

_HELP = "Run this file first, for the kernels and strategies that it registers. May be repeated."


def with_plugin_option(command: Command) -> Command:
    """The files are run before any other option is checked."""
    return with_group(None, _run, [flag("Options", "plugin", list[Path], "FILE.py", _HELP)])(command)


def _run(plugin: tuple[Path, ...] = ()) -> None:
    from boems_core.base.plugins import run_plugin_file

    for path in plugin:
        run_plugin_file(path)
