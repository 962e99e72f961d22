"""Runs: everything that was searched, compared or tuned."""

import streamlit as st

from boems_core.ui.navigation import enter_page

enter_page()
st.header("Runs")
