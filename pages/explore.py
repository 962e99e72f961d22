"""Explore: search one dataset, and explain what is found."""

from boems_core.ui.explore.page import show_explore
from boems_core.ui.navigation import enter_page

enter_page()
show_explore()
