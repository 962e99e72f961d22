"""Learn: how kernels compose, and how BOEMS searches."""

from boems_core.ui.learn.page import show_learn
from boems_core.ui.navigation import enter_page

enter_page()
show_learn()
