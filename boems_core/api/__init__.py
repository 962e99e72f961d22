"""The Python interface. `boems_core` itself names what is public."""
