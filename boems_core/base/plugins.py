"""The kernels and strategies that this process was given from outside, and how they follow its tasks to a worker."""

import runpy
import sys
import traceback
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from boems_core.base.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Plugin:
    title: str
    """Its kind and its name: "kernel COS"."""
    file: str
    """The name of the file that defines it. A notebook's has none."""
    install: Callable[[], None]
    stamp: str = field(default_factory=lambda: uuid.uuid4().hex)


LOADED: dict[str, Plugin] = {}
"""By title."""


def add_plugin(title: str, code: Any, install: Callable[[], None]) -> None:
    """`code` is the user's function or class. One of the same title is replaced, as when a cell is run again."""
    module = sys.modules.get(getattr(code, "__module__", ""))
    if module and module.__name__.partition(".")[0] not in (__package__, *sys.stdlib_module_names):
        cloudpickle.register_pickle_by_value(module)  # a worker on another machine can't import it
    _install(Plugin(title, Path(getattr(module, "__file__", None) or "").name, install))


def _install(plugin: Plugin) -> None:
    plugin.install()
    LOADED[plugin.title] = plugin


def run_plugin_file(path: Path) -> None:
    """Only for a file that whoever started the process named: never one from a page or a run file."""
    if not path.is_file():
        raise InputError(f"There is no plug-in file '{path}'. Give the path of a Python file.")
    before = dict(LOADED)
    try:
        runpy.run_path(str(path), run_name=f"boems_plugin_{uuid.uuid4().hex}")
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place, kind = f" at line {lines[-1]}" if lines else "", f"{type(error).__name__}: "
        cause = str(error) if isinstance(error, InputError) else kind + str(error)
        raise InputError(f"The plug-in {path.name} failed{place}. {cause}") from error
    if before == LOADED:
        raise InputError(f"The plug-in {path.name} adds nothing. It must call register_kernel or the like.")


def with_plugins(function: Callable[[Task], Result]) -> Callable[[Task], Result]:
    """The function, which first gives the process that it runs in the plug-ins of this one."""
    return partial(_call, [_packed(plugin) for plugin in LOADED.values()], function) if LOADED else function


def _packed(plugin: Plugin) -> tuple[str, str, bytes]:
    try:
        return plugin.title, plugin.stamp, cloudpickle.dumps(plugin)
    except Exception as error:
        raise InputError(
            f"The {plugin.title} can't be sent to a worker ({error}). Keep open files, locks and the like out of it."
        ) from error


def _call(packed: list[tuple[str, str, bytes]], function: Callable[[Task], Result], task: Task) -> Result:
    for title, stamp, content in packed:
        if title not in LOADED or LOADED[title].stamp != stamp:
            try:
                _install(cloudpickle.loads(content))
            except ImportError as error:
                raise InputError(f"A worker can't load the {title}: {error}. Install that there.") from error
    return function(task)
