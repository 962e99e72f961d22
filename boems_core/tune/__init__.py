"""Tuning of ordinary regressors."""
