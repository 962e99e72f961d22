"""A search that goes on with more rows: what it inherits, and the account of what changed."""
