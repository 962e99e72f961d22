"""From typed columns to a dataset: which rows are kept, combined and doubted."""
