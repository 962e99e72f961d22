"""A search, a comparison, groups and an update as stored jobs, and the workers that carry them out."""
