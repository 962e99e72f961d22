"""What an xlsx file says of itself and calamine does not pass on."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

from boems_core.reading.files.source import Upload, check_file_size
from boems_core.reading.layout.grid import check_grid_size
from boems_core.reading.values.cells import Doubt, quote

_FORMULA = rb"<f(?: [^>]*)?(?:/>|>[^<]*</f>)"
# Libraries that write formulas leave the value empty. Some put a 0 there, and ask for a calculation on opening.
_UNSAVED = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*>' + _FORMULA + rb"(?:<v ?/>|<v></v>)?</c>")
_SAVED = re.compile(rb'<c r="([A-Z]+\d+)"[^>]*>' + _FORMULA + rb"<v>([^<]+)</v>")


@dataclass(frozen=True)
class XlsxDetails:
    """For any other kind of workbook, there are none."""

    archive: zipfile.ZipFile | None = None
    parts: dict[str, str] = field(default_factory=dict)  # by the name of the sheet
    counts_from_1904: bool = False
    awaits_calculation: bool = False

    @classmethod
    def of(cls, upload: Upload) -> "XlsxDetails":
        if not upload.content.startswith(b"PK"):
            return cls()
        archive = zipfile.ZipFile(io.BytesIO(upload.content))
        check_file_size(f"Unpacked, {upload.filename}", sum(part.file_size for part in archive.infolist()))
        try:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        except (KeyError, ElementTree.ParseError):
            return cls()
        targets = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
        parts = {
            sheet.get("name", ""): targets[value]
            for sheet in book.iterfind(".//{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id") and targets.get(value) in archive.namelist()
        }

        def is_set(tag: str, attribute: str) -> bool:
            return any(element.get(attribute) in ("1", "true") for element in book.iterfind("{*}" + tag))

        return cls(archive, parts, is_set("workbookPr", "date1904"), is_set("calcPr", "fullCalcOnLoad"))

    def check_rows(self, sheet: str, most_rows: int) -> None:
        """Before the sheet is loaded. Rows that are only formatted do not count."""
        content = self._content(sheet)
        check_grid_size(content.count(b"</c></row>"), 1, most_rows)

    def unsaved_formulas(self, sheet: str) -> Doubt | None:
        content = self._content(sheet)
        if b"</f>" not in content:
            return None
        cells = _UNSAVED.findall(content)
        if not cells and self.awaits_calculation and {value for _, value in _SAVED.findall(content)} == {b"0"}:
            cells = [cell for cell, _ in _SAVED.findall(content)]
        if not cells:
            return None
        return Doubt(
            f"The sheet {quote(sheet)} has formulas with no saved value ({len(cells):,}, from {cells[0].decode()} on). "
            "Open the workbook in a spreadsheet and save it, so that they are calculated."
        )

    def _content(self, sheet: str) -> bytes:
        return self.archive.read(self.parts[sheet]) if self.archive and sheet in self.parts else b""
