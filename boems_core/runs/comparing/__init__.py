"""Comparisons of strategies, and their standings."""
