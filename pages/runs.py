"""Runs: everything that was searched, compared or tuned."""

from boems_core.ui.navigation import enter_page
from boems_core.ui.runs_page import show_runs

enter_page()
show_runs()
