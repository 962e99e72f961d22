"""Moved."""

from boems_core.run_log import LOCAL_OWNER, RunLog  # noqa: F401
