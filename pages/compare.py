"""Compare: race strategies over datasets and seeds."""

from boems_core.ui.navigation import enter_page
from boems_core.ui.compare_page import show_compare

enter_page()
show_compare()
