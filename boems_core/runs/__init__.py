"""Runs: the file that keeps them, the jobs that produce them and the workers that they share.

Glossary. A run's `log` is its datasets, its settings and its `records`, one for each evaluation. A `job`
produces records in a background thread, and sends its heavy `tasks` to its `workers`, which are its share
of an `executor`.
"""
