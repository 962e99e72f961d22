"""The choices of one browser tab, as text, and the address that mirrors them."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from boems_core.ui.runtime import browser_secret
from boems_core.ui.state.desk import Desk, Key, desk_of

T = TypeVar("T")

_UNTOUCHED = {"v": "1"}
"""The address of a page on which nothing is chosen. A bare address means the page as this browser left it."""
_MOST_IDLE = 6


@dataclass
class Memory:
    desk: Desk
    pages: dict[str, dict[Key, str]] = field(default_factory=dict)
    page: str = ""
    shown: set[Key] = field(default_factory=set)
    """What the page has read since it began to draw."""
    address: dict[str, str] = field(default_factory=dict)
    renewals: Counter[str] = field(default_factory=Counter)
    """By a widget's key."""
    cache: dict[Hashable, Any] = field(default_factory=dict)
    """The least recently used first."""
    used: set[Hashable] = field(default_factory=set)
    """Of the cache, since the page began to draw."""

    def chosen(self, page: str | None = None) -> dict[Key, str]:
        page = page or self.page
        if page not in self.pages:
            self.pages[page] = dict(self.desk.latest.get(page, {}))
        return self.pages[page]

    def read(self, key: Key) -> str | None:
        chosen = self.chosen()
        if (linked := chosen.pop(Key(key.name, None, key.private), None)) is not None:
            chosen[key] = linked
        self.shown.add(key)
        return chosen.get(key)

    def write(self, key: Key, text: str | None) -> None:
        chosen = self.chosen()
        chosen.pop(Key(key.name, None, key.private), None)
        if text is None:
            chosen.pop(key, None)
        else:
            chosen[key] = text

    def open(self, page: str, query: Mapping[str, str]) -> None:
        """An address at which this browser has been brings back all that was chosen there."""
        known = self.desk.visits.get((page, _spelled(query)))
        private = {key: text for key, text in self.chosen(page).items() if key.private}
        linked = {Key(name, None): text for name, text in query.items()}
        self.pages[page] = private | linked if known is None else dict(known)

    def public(self) -> dict[str, str]:
        shown = {key.name: text for key, text in self.chosen().items() if key in self.shown and not key.private}
        return dict(sorted(shown.items())) or dict(_UNTOUCHED)


def memory() -> Memory:
    """That of the browser tab whose page is being drawn."""
    if "memory" not in st.session_state:
        st.session_state["memory"] = Memory(desk_of(browser_secret()))
    found: Memory = st.session_state["memory"]
    return found


def begin_page(page: str) -> None:
    """The address is believed on arrival and after Back. At other times it may lag behind a quick second click."""
    now, query, context = memory(), st.query_params.to_dict(), get_script_run_ctx()
    has_gone_back = context is not None and context.is_history_navigation
    if query and (has_gone_back or (page != now.page and query != now.address)):
        now.open(page, query)
    elif page == now.page and now.shown:
        write_address()  # already, since the page may take a while to draw
    for idle in [key for key in now.cache if key not in now.used][:-_MOST_IDLE]:
        del now.cache[idle]
    now.page, now.shown, now.used = page, set(), set()


def write_address() -> None:
    """Makes the address hold the public choices that the page has read, and notes the visit for Back."""
    now = memory()
    now.address = now.public()
    now.desk.note(now.page, _spelled(now.address), now.chosen())
    if st.query_params.to_dict() != now.address:
        st.query_params.from_dict(now.address)


def query_string() -> str:
    """For a link to what the page has drawn so far."""
    return _spelled(memory().public())


def bookmark(query: Mapping[str, str]) -> None:
    """Have this browser return to the present choices when it opens that shorter address."""
    now = memory()
    now.desk.note(now.page, _spelled(query), now.chosen())


def hand_over(page: str, texts: Mapping[str, str], shared: Collection[str] = ()) -> None:
    """Set some choices of another page as a link would, and make those named in `shared` as they are here."""
    now = memory()
    others = {key: text for key, text in now.chosen(page).items() if key.name not in shared}
    copied = {key: text for key, text in now.chosen().items() if key.name in shared}
    now.pages[page] = others | copied | {Key(name, None): text for name, text in texts.items()}


def is_linked(name: str, *texts: str) -> bool:
    """Whether a link has just given the choice one of these values."""
    return memory().chosen().get(Key(name, None)) in texts


def forget_choices(*names: str) -> None:
    """Back to their defaults, in every scope."""
    chosen = memory().chosen()
    for key in [key for key in chosen if key.name in names]:
        del chosen[key]


def session_cached(key: Hashable, compute: Callable[[], T]) -> T:
    """For what follows from the choices and is slow to work out. `key` holds all that it depends on."""
    cache = memory().cache
    found: T = cache.pop(key) if key in cache else compute()
    cache[key] = found
    memory().used.add(key)
    return found


def _spelled(query: Mapping[str, str]) -> str:
    return urlencode(sorted(query.items()))
