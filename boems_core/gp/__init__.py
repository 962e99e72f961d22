"""Gaussian process regression: likelihood, fitting, evidence and prediction.

Glossary. Inside this package `x` (n, d) and `y` (n,) are standardized, and so are a tree's values; only
`Model` speaks the user's units. `theta` (k,) holds the free hyperparameters as they are optimized: logs, but
positions as they are; `Layout` says which is where. A packed matrix is the upper triangle, column by column.
"""
