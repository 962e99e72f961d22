"""From a file to a table to a dataset: column roles, the time axis, scaling and the samples."""
