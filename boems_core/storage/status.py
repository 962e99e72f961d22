"""Moved."""

from boems_core.execution.status import Status  # noqa: F401
