"""The solver for any kernel on any rows, by a Cholesky factorization."""
