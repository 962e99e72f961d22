"""Users' text, and errors that quote it, shown as it is. Most Streamlit elements read it as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from boems_core.base.errors import InputError
from boems_core.base.wording import without_flags
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, emoji, icons and arrows after it has undone the escapes. An empty directive
# splits the text in the middle of each, and adds no character to it.
_SECOND_PASS = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=\S)(?=@)|(?<=[<>~-])(?=[=>-]>?(?!\S))", re.I)
_MOST_LISTED = 30
_SPLIT = ":red[]"
# A message whose last line points at a place in the line above needs a font in which columns line up.
_POINTING = re.compile(r"(?P<problem>(?s:.+))\n(?P<excerpt>.*)\n(?P<caret> *\^)")


def literal(text: object) -> str:
    """Markdown that shows `text` character for character: no emphasis, link, image, formula or emoji."""
    return "  \n".join(_literal_line(line.strip()) for line in str(text).splitlines())


def _literal_line(line: str) -> str:
    return _SPLIT.join(_PUNCTUATION.sub(r"\\\g<0>", piece) for piece in _SECOND_PASS.split(line))


def in_page_words(message: object) -> str:
    """A note or an error as Markdown, naming the page's controls where it names the command line's options."""
    labels = {"at": "Inputs to predict at", "by": "Group by", "horizon": "Steps ahead", "level": "Band (%)"}
    return literal(without_flags(message, ReadOptions, SearchSettings, **labels))


def show_listed(messages: Sequence[str], show: Callable[[str], object]) -> None:
    """As one list, by `show` such as `st.warning`, if there are any."""
    more = [f"{len(messages) - _MOST_LISTED:,} more stand with the groups themselves."] * (len(messages) > _MOST_LISTED)
    if lines := [*messages[:_MOST_LISTED], *more]:
        show("\n".join(f"{'- ' * (len(lines) > 1)}{in_page_words(line)}" for line in lines))


def show_warnings(messages: Iterable[str]) -> None:
    """Each once, in a place that is there even without any, so that a chart below keeps its zoom."""
    with st.container():
        show_listed(list(dict.fromkeys(filter(None, messages))), st.warning)


def show_error(error: Exception | str) -> None:
    """In the page's words, with any pointer into the user's text kept in line."""
    pointing = _POINTING.fullmatch(str(error))
    if pointing:
        body = f"{in_page_words(pointing['problem'])}\n\n    {pointing['excerpt']}\n    {pointing['caret']}"
    else:
        body = in_page_words(error)
    st.error(body, icon=":material/error:")


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show an InputError in place of the rest of the block, and carry on after it."""
    try:
        yield
    except InputError as error:
        show_error(error)


def guarded(callback: Callable[..., object]) -> Callable[..., None]:
    """For a widget's callback, whose error would otherwise take the place of the whole page."""

    def call(*arguments: Any, **keywords: Any) -> None:
        try:
            callback(*arguments, **keywords)
        except InputError as error:
            st.session_state["refusal"] = error

    return call


def show_refusal() -> None:
    """What a guarded callback refused, once."""
    if error := st.session_state.pop("refusal", None):
        show_error(error)
