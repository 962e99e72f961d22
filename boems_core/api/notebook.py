"""How results show themselves in a notebook. Users' text stays text."""

import html
from collections.abc import Iterable, Sequence

import pandas as pd

from boems_core.base.numerals import numeral


def summary_html(headline: str, sentences: Sequence[str] = (), tables: Iterable[pd.DataFrame] = ()) -> str:
    items = "".join(f"<li>{html.escape(text)}</li>" for text in sentences)
    shown = (table.to_html(index=False, border=0, float_format=numeral, na_rep="–") for table in tables if len(table))
    whole = f"<p><b>{html.escape(headline)}</b></p>{f'<ul>{items}</ul>' * bool(items)}{''.join(shown)}"
    # Without these classes, Jupyter would read text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{whole}</div>'
