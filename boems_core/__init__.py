"""Find the structure in a dataset with Gaussian processes."""
