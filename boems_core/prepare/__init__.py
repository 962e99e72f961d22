"""From a dataset to what models are fitted to: which rows, under which likelihoods, and on what scale."""
