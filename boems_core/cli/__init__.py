"""The `boems` command."""
