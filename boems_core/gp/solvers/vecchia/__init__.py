"""The solver for large tables: Vecchia's approximation, in which a block of rows depends only on rows near to it."""
