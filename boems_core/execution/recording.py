"""Moved."""

from boems_core.runtime.recording import recorded, run_to_end  # noqa: F401
