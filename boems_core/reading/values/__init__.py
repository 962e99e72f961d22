"""From text to numbers and times."""
