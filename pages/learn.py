"""Learn: how kernels compose, and how BOEMS searches."""

from boems_core.ui.navigation import enter_page
from boems_core.ui.learn.page import show_learn

enter_page()
show_learn()
