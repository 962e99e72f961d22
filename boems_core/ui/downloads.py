"""Download buttons. Their content is made only when one is pressed."""

import re
from collections.abc import Callable

import pandas as pd
import streamlit as st

from boems_core.data.export import to_download
from boems_core.ui.runtime import runtime


def download(label: str, content: Callable[[], str | bytes], filename: str, tip: str, key: str = "") -> None:
    name = re.sub(r"[^\w.-]+", "-", filename).strip("-.")
    icon = ":material/download:"
    st.download_button(label, content, name, key=key or f"get_{label}", help=tip, on_click="ignore", icon=icon)


def download_table(label: str, table: Callable[[], pd.DataFrame], name: str, key: str = "") -> None:
    download(label, lambda: to_download(table()), f"{name}.csv", "As CSV.", key)


def download_run(run_id: str, name: str) -> None:
    tip = "The data, the settings and every evaluation. The Runs page opens it."
    download("Run file", lambda: runtime().export_run(run_id), f"{name}.jsonl", tip)
