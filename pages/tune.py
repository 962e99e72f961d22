"""Tune: race optimizers at tuning a regressor."""

from boems_core.ui.navigation import enter_page
from boems_core.ui.tune.page import show_tune

enter_page()
show_tune()
