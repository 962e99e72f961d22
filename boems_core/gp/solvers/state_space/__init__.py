"""The solver for a series at any times and with any noise in each row, at a cost that grows as its length.

The rows are taken a block at a time. Within a block the covariance is the kernel's own. Between blocks it passes
through a few states: K[k, l] = Uₖ·Aₖ₋₁⋯Aₗ₊₁·Vₗᵀ for k > l. Each damped wave of the kernel is two states, kept as one
complex number, so that A only turns and shrinks them. A column, such as a line's, is a state that never changes.
"""
