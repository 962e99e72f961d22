"""Finds the rows that don't belong, before a search begins."""
