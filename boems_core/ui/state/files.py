"""Uploads as choices. The address holds a token, which opens the file in the uploader's browser and in no other."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from boems_core.reading.files.source import Upload
from boems_core.ui.state.choices import Choice, OneOf, Several, Text
from boems_core.ui.state.desk import KeptFile
from boems_core.ui.state.memory import memory

_GONE = "The file that this address names is not here. Only the browser that uploaded a file can use it, for a while."


def offer_file(purpose: str, upload: Upload) -> None:
    """Puts it among the files that the visitor can choose from."""
    if KeptFile(purpose, upload) not in memory().desk.files.values():
        memory().desk.keep(purpose, upload)


@dataclass(frozen=True)
class File:
    name: str
    label: str
    help: str
    purpose: str = "data"
    """Files that were uploaded for one purpose are offered for it on every page."""
    several: bool = False

    def _kept(self) -> dict[str, Upload]:
        """The newest first."""
        files = memory().desk.files.items()
        return {token: kept.upload for token, kept in reversed(files) if kept.purpose == self.purpose}

    @property
    def _choice(self) -> Choice[Any]:
        titles: dict[str, str] = {}
        for token, upload in self._kept().items():
            titles[token] = upload.filename
            while list(titles.values()).count(titles[token]) > 1:
                titles[token] += " (earlier)"
        tip = "Of the files that you have uploaded, or that come with the sample."
        details: dict[str, Any] = {"options": list(titles), "titles": lambda token: titles.get(token, token)}
        if self.several:
            return Several(self.name, (), "In use", tip, **details)
        return OneOf(self.name, None, "In use", tip, **details)

    @property
    def values(self) -> tuple[Upload, ...]:
        """The files in use."""
        tokens = self._choice.value if self.several else filter(None, [self._choice.value])
        return tuple(self._kept()[token] for token in tokens)

    @property
    def value(self) -> Upload | None:
        return next(iter(self.values), None)

    @property
    def is_cleared(self) -> bool:
        return Text(self.name, "none").value == ""

    def draw(self) -> Upload | None:
        """The uploader is emptied after each upload, so that the list below it alone says what is in use."""
        counter = f"{memory().page}_{self.name}_uploads"
        key = f"{counter}_{st.session_state.setdefault(counter, 0)}"

        def store() -> None:
            if given := st.session_state[key]:
                uploads = [Upload(file.name, file.getvalue()) for file in (given if self.several else [given])]
                tokens = [memory().desk.keep(self.purpose, upload) for upload in uploads]
                self._choice.set((*self._choice.value, *tokens) if self.several else tokens[0])
                st.session_state[counter] += 1

        st.file_uploader(self.label, key=key, on_change=store, help=self.help, accept_multiple_files=self.several)
        if set(Text(self.name, "").value.split(",")) - {"", *self._kept()}:
            st.caption(_GONE)
        if self._kept():
            self._choice.draw(placeholder="Or choose a file that is here")
        return self.value


@dataclass(frozen=True, kw_only=True)
class Pasted(Text):
    """Text that is kept as a file is, since it may be as large and as private."""

    def spell(self, value: str) -> str:
        return memory().desk.keep(self.name, Upload(self.name, value.encode()))

    def parse(self, text: str) -> str:
        kept = memory().desk.files.get(text)
        return kept.upload.content.decode() if kept and kept.purpose == self.name else ""
