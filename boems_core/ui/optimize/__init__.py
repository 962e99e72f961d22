"""The parts of the Optimize page."""
