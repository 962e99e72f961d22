"""Tables whose numbers are written as everywhere else, and still sort as numbers."""

from collections.abc import Collection
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.base.numerals import numeral

_MOST_STYLED = 20_000  # cells


def show_table(table: pd.DataFrame, digits: int = 4, as_given: Collection[str] = (), **rest: Any) -> Any:
    """The columns `as_given`, such as a user's inputs, keep all their figures. `rest` goes to `st.dataframe`."""
    if table.size > _MOST_STYLED:
        return st.dataframe(table, hide_index=True, **rest)
    formats: dict[Any, Any] = {
        name: "{:.12g}" if name in as_given else lambda value: numeral(value, digits)
        for name in table.select_dtypes("float")
    }
    return st.dataframe(table.reset_index(drop=True).style.format(formats, na_rep="–"), hide_index=True, **rest)
