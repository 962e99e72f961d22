"""A result that took a while to make stays on the page when a control changes, and says what it was made with."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.base.numerals import numeral
from boems_core.reading.files.source import Upload
from boems_core.ui.text import literal

Settings = Mapping[str, Any]
"""Values by the labels of their controls."""
_MOST_LISTED = 12


def labelled(settings: Any) -> dict[str, Any]:
    """The declared settings of a dataclass."""
    return {one.label: getattr(settings, name) for name, one in declarations(settings).items() if one.label}


def say_if_outdated(made_with: Settings, now: Settings, cure: str) -> bool:
    """Warns of each label in `now` whose value has changed, and returns whether any has. `cure` is Markdown."""
    found = []
    for label, value in now.items():
        if (then := made_with.get(label)) != value:
            before, after = _spoken(then), _spoken(value)
            found.append(f"{label}: changed" if before == after else f"{label}: {before}, now {after}")
    if found:
        st.warning(f"**Out of date.** {literal('; '.join(found))}. {cure}", icon=":material/history:")
    return bool(found)


def _spoken(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, Upload):
        return value.filename
    if isinstance(value, float):
        return numeral(value, 6)
    if isinstance(value, tuple | list):
        is_long = len(value) > _MOST_LISTED or any(isinstance(one, tuple) for one in value)
        return f"{len(value):,} of them" if is_long else " ".join(map(_spoken, value)) or "none"
    return "not set" if value in (None, "") else str(value)
