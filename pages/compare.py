"""Compare: race strategies over datasets and seeds."""

from boems_core.ui.compare.page import show_compare
from boems_core.ui.navigation import enter_page

enter_page()
show_compare()
