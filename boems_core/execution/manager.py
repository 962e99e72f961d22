"""Moved to Runtime."""

from typing import Any

from boems_core.runtime.runtime import Runtime, RunView  # noqa: F401
from boems_core.ui.runtime import runtime


def __getattr__(name: str) -> Any:
    if not name.endswith(("_run", "_runs")):
        raise AttributeError(name)
    return lambda *arguments, **keywords: getattr(runtime(), name)(*arguments, **keywords)
