"""Streamlit pieces that pages share. The only subpackage that imports Streamlit."""
