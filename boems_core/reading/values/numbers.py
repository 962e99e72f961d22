"""Numbers as people write them: 1.234,5 and $1,234.50, (12), 7.8%, 1.4M, 12.3 p."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from boems_core.base.errors import InputError
from boems_core.reading.options import AmbiguousError, DecimalMark
from boems_core.reading.values.cells import (
    LONGEST_VALUE,
    Field,
    account_for_unread,
    extract,
    holds_only,
    listing,
    missing_marks,
    quote,
    spread,
    to_floats,
)

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|INR|CNY|kr\.?|Rs\.?|Fr\.)"
_SIGN = "[-+−–]?"
_FORMATTED = (
    rf"(?P<open>\(?)(?P<sign>{_SIGN}) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>\(?{_SIGN})"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+|(?i:inf|infinity)|∞)"
    r"(?P<exponent>(?:[eEdD][-+]?\d+)?)(?P<after>[-)]?)"
    r"(?P<suffix>(?: ?(?:[%‰$€£¥₹₽°µ*†]|[A-Za-z])[A-Za-z%°/²³łč*]{0,5}\.?)?)(?P<close>\)?)"
)
_IS_FORMATTED = re.compile(_FORMATTED)
_STYLES: dict[DecimalMark, str] = {
    "point": r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?|\d+\.?\d*|\.\d+|inf",
    "comma": r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?|\d+(?:,\d+)?|,\d+|inf",
}
_EITHER_STYLE = r"[1-9]\d{0,2}[.,]\d{3}"
_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9, "T": 12}
_FLAG = r" [bcdefnprsu]{1,3}| ?[*†]+| ?[EPR]|[epr]"  # statistical offices mark estimates and revisions so


def is_number(cell: str) -> bool:
    """Whether the cell looks like a number, with any sign, currency or unit."""
    return len(cell) <= LONGEST_VALUE and bool(_IS_FORMATTED.fullmatch(cell))


def with_accounting_zeros(cells: pd.Series) -> pd.Series:
    """The accounting format shows zero as a dash beside the currency."""
    return cells.mask(cells.str.fullmatch(rf"{_CURRENCY} *[-–]|[-–] *{_CURRENCY}"), "0")


def evident_decimal_mark(cells: pd.Series) -> DecimalMark | None:
    """The mark shown by cells that can be read in only one way."""
    return _evident_mark(_bare_digits(extract(cells, _FORMATTED)))


def parse_numbers(
    cells: pd.Series, chosen: DecimalMark | None = None, elsewhere: DecimalMark | None = None, is_workbook: bool = False
) -> Field:
    """One decimal mark holds for a column: the `chosen` one, its own, or the one seen `elsewhere` in the file.

    `is_workbook` says that some may have been numbers, which are written here with a point, and others text.
    """
    is_missing = missing_marks(cells)
    if bare := _bare_numbers(cells.mask(is_missing, "") if is_missing.any() else cells, chosen):
        return replace(bare, notes=(*bare.notes, *account_for_unread(cells, ~is_missing, "number")[0]))
    parts = extract(cells, _FORMATTED)
    digits = _bare_digits(parts)
    mark, notes, problem = _decimal_mark(cells, digits, chosen, elsewhere, is_workbook)
    powers, understood, unit_notes = _powers_and_units(cells, parts)
    read = digits.str.fullmatch(_STYLES[mark]) & understood
    grouping, point = (",", ".") if mark == "point" else (".", ",")
    digits = digits.str.replace(grouping, "").str.replace(point, ".")
    exponent = parts["exponent"].str.replace("[dD]", "e", regex=True)
    values = to_floats((digits + exponent.where(exponent != "", powers).where(digits != "inf", "")).where(read))
    signs = parts["open"] + parts["sign"] + parts["inner"] + parts["after"]
    values = values.where(~signs.str.contains("[-−–(]"), -values).rename(cells.name)
    unread_notes, unread_problem = account_for_unread(cells, read, "number")
    notes += [*unit_notes, *unread_notes]
    problem = problem or unread_problem or _mixed_spellings(cells, values, parts, None if chosen else grouping)
    return Field("number", values, tuple(notes), problem)


def _bare_numbers(cells: pd.Series, chosen: DecimalMark | None) -> Field | None:
    """The short way to the same result, for a column of nothing but numbers whose decimal mark is evident."""
    if holds_only(cells, b"0123456789-"):
        return _cast(cells, ())
    for mark, sign, others in (("point", ".", b"eE+"), ("comma", ",", b"")):
        if chosen in (None, mark) and holds_only(cells, b"0123456789-" + sign.encode() + others):
            if not spread(cells).str.fullmatch(rf"-?\d+\{sign}(\d\d?|\d{{4,}})").any():
                return None
            if mark == "point":
                return _cast(cells, ())
            if not cells.str.endswith(",").any():
                notes = () if chosen else (f"{quote(cells.name)} was read with decimal commas.",)
                return _cast(cells.str.replace(",", "."), notes)
    return None


def _cast(cells: pd.Series, notes: tuple[str, ...]) -> Field | None:
    try:
        return Field("number", to_floats(cells), notes)
    except pa.ArrowInvalid:
        return None


def _mixed_spellings(
    cells: pd.Series, values: pd.Series, parts: pd.DataFrame, grouping: str | None
) -> InputError | None:
    """A 0.14 among percentages may be 14%, and a 1.375 among small numbers with decimal commas may be 1,375."""
    is_percent = parts["suffix"].str.strip() == "%"
    unlike = ~is_percent & (values.abs() < 1) & (values != 0) & (is_percent.mean() > 0.5)
    is_grouped = parts["digits"].str.fullmatch(rf"\d+[{grouping}]\d+") & bool(grouping)
    if is_grouped.mean() < 0.25 and parts["digits"][~is_grouped].str.contains("[.,]").any():
        unlike |= is_grouped & (values.abs() / 50 > values[~is_grouped].abs().max())
    if not unlike.any():
        return None
    return InputError(
        f"In {quote(cells.name)}, {quote(cells[unlike].iloc[0])} on line {cells.index[unlike][0]} is not written like "
        f"the rest. Write it as they are, or leave it out with --missing={cells[unlike].iloc[0]}."
    )


def _bare_digits(parts: pd.DataFrame) -> pd.Series:
    return parts["digits"].str.replace("[ '’]", "", regex=True).str.replace("(?i)infinity|inf|∞", "inf", regex=True)


def _evident_mark(digits: pd.Series) -> DecimalMark | None:
    point, comma = (digits.str.fullmatch(style) for style in _STYLES.values())
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if (point == comma).all() else "point" if lead >= 0 else "comma"


def _decimal_mark(
    cells: pd.Series, digits: pd.Series, chosen: DecimalMark | None, elsewhere: DecimalMark | None, is_workbook: bool
) -> tuple[DecimalMark, list[str], InputError | None]:
    name, unclear = quote(cells.name), digits.str.fullmatch(_EITHER_STYLE)
    if mark := chosen or _evident_mark(digits):
        return mark, [f"{name} was read with decimal commas."] if mark == "comma" and not chosen else [], None
    if not unclear.any():
        return "point", [], None
    example = digits[unclear].iloc[0]
    as_decimal: DecimalMark = "point" if "." in example else "comma"
    as_thousands: DecimalMark = "comma" if "." in example else "point"
    # 998 beside 1.002 is a count passing a thousand: decimals that drop their zeros would also show 1.02.
    hundreds = digits.str.fullmatch(r"\d{3,}")
    mark = as_thousands if unclear.sum() >= 3 and digits[hundreds].str.len().eq(3).any() else elsewhere
    # A lone one may be a slip of either kind. In a workbook, a stored number would have no closing zero.
    is_doubtful = hundreds.any() or (is_workbook and digits[unclear].str.endswith("0").any())
    if mark is None or (mark == as_decimal and is_doubtful):
        question = (
            f"{quote(example)} on line {cells[unclear].index[0]} of {name} may have a decimal {as_decimal} or a "
            "thousands separator. Say which the decimal mark is: --decimal point or --decimal comma."
        )
        return as_decimal, [], AmbiguousError(question, "decimal")
    if mark == as_decimal == "point":
        return mark, [], None
    reading = example.replace(",", ".") if mark == as_decimal else re.sub("[.,]", "", example)
    return (mark, [f"In {name}, {quote(example)} was read as {reading}. If that is wrong, set --decimal."], None)


def _powers_and_units(cells: pd.Series, parts: pd.DataFrame) -> tuple[pd.Series, pd.Series, list[str]]:
    """Each cell's power of ten as text, whether what surrounds its digits is understood, and notes."""
    name, notes = quote(cells.name), []
    suffix = parts["suffix"]
    powers = pd.Series("", index=cells.index, dtype=str)
    if (flagged := suffix.str.fullmatch(_FLAG)).any():
        notes.append(f"In {name}, the flags {listing(suffix[flagged].str.strip().unique())} were ignored.")
    suffix = suffix.mask(flagged, "").str.strip()
    # The same letter on every number is a unit (kelvin, metres), and changes nothing if it is not.
    if suffix.nunique() > 1 and (scaled := suffix.isin(_POWERS) & (parts["exponent"] == "")).any():
        powers = powers.mask(scaled, suffix.map({letter: f"e{power}" for letter, power in _POWERS.items()}))
        notes.append(f"In {name}, numbers such as {quote(cells[scaled].iloc[0])} were multiplied out.")
        suffix = suffix.mask(scaled, "")
    units = (parts["currency"] + suffix).fillna("")
    usual = units[units != ""].mode()
    understood = units == ""
    # A letter on a few numbers only could be anything, such as a multiplier in another language.
    if len(usual) and (not usual[0].isalpha() or np.mean(units[parts["digits"].notna()] == usual[0]) > 0.5):
        understood |= units == usual[0]
        notes.append(
            f"In {name}, {quote(usual[0])} was dropped from numbers such as {quote(cells[units == usual[0]].iloc[0])}."
        )
    opened = (parts["open"] + parts["inner"]).str.contains("(", regex=False)
    closed = (parts["after"] + parts["close"]).str.contains(")", regex=False)
    if (opened & closed).any():
        notes.append(f"In {name}, numbers in brackets were read as negative.")
    return powers, understood & (opened == closed), notes
