"""From cells to a table."""
