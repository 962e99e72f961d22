"""A writer and a reader for each thing in a run file, between it and plain JSON values.

A reader sees only the current format, and raises one of `values.UNREADABLE` for what its writer cannot have written.
A change here that earlier files don't follow needs a step in `storage.migrations`.
"""
