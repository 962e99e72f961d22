"""Optimize: Bayesian optimization of a function, step by step."""

from boems_core.ui.navigation import enter_page
from boems_core.ui.optimize.page import show_optimize

enter_page()
show_optimize()
