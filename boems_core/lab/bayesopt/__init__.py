"""Acquisition functions, surrogates and optimizers over ordinary spaces."""
