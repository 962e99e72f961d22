"""The search over kernels: one ask/tell loop, and the strategies that answer it.

Trees here have standardized values. `SearchResult` and `Evaluation.kernel` speak the user's units.
"""
