"""From a kernel's structure to its fitted values and its score."""
