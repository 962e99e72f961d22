"""The dashboard. Start it with `boems app`."""

from boems_core.ui.navigation import show_app

show_app()
