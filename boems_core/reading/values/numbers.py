"""Numbers as people write them: 1.234,5 and $1,234.50, (12), 7.8%, 1.4M, 12.3 p."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from boems_core.base.errors import InputError
from boems_core.reading.options import AmbiguousError, DecimalMark
from boems_core.reading.values.cells import (
    LONGEST_VALUE,
    Doubt,
    Field,
    account_for_unread,
    extract,
    holds_only,
    listing,
    quote,
    spread,
    to_floats,
)

_PLAIN = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|INR|CNY|kr\.?|Rs\.?|Fr\.)"
_SIGN = "[-+−–]?"
_DRESSED = (
    rf"(?P<open>\(?)(?P<sign>{_SIGN}) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>\(?{_SIGN})"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+|(?i:inf|infinity)|∞)"
    r"(?P<exponent>(?:[eEdD][-+]?\d+)?)(?P<after>[-)]?)"
    r"(?P<suffix>(?: ?(?:[%‰$€£¥₹₽°µ*†]|[A-Za-z])[A-Za-z%°/²³łč*]{0,5}\.?)?)(?P<close>\)?)"
)
_IS_DRESSED = re.compile(_DRESSED)
_STYLES: dict[DecimalMark, str] = {
    "point": r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?|\d+\.?\d*|\.\d+|inf",
    "comma": r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?|\d+(?:,\d+)?|,\d+|inf",
}
_EITHER_STYLE = r"[1-9]\d{0,2}[.,]\d{3}"
_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9, "T": 12}
_FLAG = r" [bcdefnprsu]{1,3}| ?[*†]+| ?[EPR]|[epr]"  # statistical offices mark estimates and revisions so


def is_number(cell: str) -> bool:
    return len(cell) <= LONGEST_VALUE and bool(_IS_DRESSED.fullmatch(cell))


def with_accounting_zeros(cells: pd.Series) -> pd.Series:
    """The accounting format shows zero as a dash beside the currency."""
    return cells.mask(cells.str.fullmatch(rf"{_CURRENCY} *[-–]|[-–] *{_CURRENCY}"), "0")


def evident_decimal_mark(cells: pd.Series) -> DecimalMark | None:
    """The mark shown by cells that can be read in only one way."""
    return _evident_mark(_bare_digits(extract(cells, _DRESSED)))


def parse_numbers(
    cells: pd.Series, chosen: DecimalMark | None = None, elsewhere: DecimalMark | None = None, is_workbook: bool = False
) -> Field:
    """One decimal mark holds for a column: the `chosen` one, its own, or the one seen `elsewhere` in the file.

    `is_workbook` says that some may have been numbers, which are written here with a point, and others text.
    """
    if (bare := _bare_numbers(cells, chosen)) is not None:
        return bare
    plain = cells.str.fullmatch(_PLAIN)
    surely_point = chosen == "point" or (chosen is None and not cells.str.fullmatch("-?" + _EITHER_STYLE).all())
    if surely_point and not cells[~plain].str.contains(r"\d|∞").any() and (chosen or _shows_point(cells[plain])):
        values = to_floats(cells.where(plain))
        return Field("number", values, tuple(account_for_unread(cells, plain, "number")[0]))

    parts = extract(cells, _DRESSED)
    digits = _bare_digits(parts)
    mark, notes, problem = _decimal_mark(cells, digits, chosen, elsewhere, is_workbook)
    powers, understood, dress_notes = _undress(cells, parts)
    read = digits.str.fullmatch(_STYLES[mark]) & understood
    grouping, point = (",", ".") if mark == "point" else (".", ",")
    digits = digits.str.replace(grouping, "").str.replace(point, ".")
    exponent = parts["exponent"].str.replace("[dD]", "e", regex=True)
    values = to_floats((digits + exponent.where(exponent != "", powers).where(digits != "inf", "")).where(read))
    signs = parts["open"] + parts["sign"] + parts["inner"] + parts["after"]
    values = values.where(~signs.str.contains("[-−–(]"), -values).rename(cells.name)
    unread_notes, unread_problem = account_for_unread(cells, read, "number")
    notes += _notes_on_strays(cells, values, parts, grouping)
    return Field("number", values, (*notes, *dress_notes, *unread_notes), problem or unread_problem)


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


def _notes_on_strays(cells: pd.Series, values: pd.Series, parts: pd.DataFrame, grouping: str) -> list[str]:
    """A 0.14 among percentages, or a 1.375 among small numbers with decimal commas, is probably misread."""
    is_percent, is_grouped = parts["suffix"].str.strip() == "%", parts["digits"].str.contains(grouping, regex=False)
    strays = ~is_percent & (values.fillna(0) != 0) & (is_percent.mean() > 0.5)
    strays |= is_grouped & (values.abs() > 50 * values[~is_grouped].abs().max()) & (is_grouped.mean() < 0.25)
    if not strays.any():
        return []
    return [
        f"In {quote(cells.name)}, {quote(cells[strays].iloc[0])} on line {cells.index[strays][0]} is not written "
        f"like the rest, and was read as {values[strays].iloc[0]:g}. Check it."
    ]


def _shows_point(plain: pd.Series) -> bool:
    dotted = plain[plain.str.contains(".", regex=False)]
    return dotted.empty or not dotted.str.fullmatch("[+-]?" + _EITHER_STYLE).all()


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
    passes_thousand = unclear.sum() >= 3 and digits.str.fullmatch(r"\d{3}").any()
    mark = as_thousands if passes_thousand else elsewhere
    if mark is None:
        question = (
            f"{quote(example)} on line {cells[unclear].index[0]} of {name} may have a decimal {as_decimal} or a "
            "thousands separator. Say which the decimal mark is: --decimal point or --decimal comma."
        )
        return as_decimal, [], AmbiguousError(question, "decimal")
    if mark == as_decimal == "point":
        # 1.121 beside 888 may be a count. So may 1.120 in a workbook: a stored number has no closing zero.
        is_doubtful = digits.str.fullmatch(r"\d{3,}").any() or (is_workbook and digits[unclear].str.endswith("0").any())
        doubt = f"In {name}, {quote(example)} was read with a decimal point. For thousands, set --decimal to comma."
        return mark, [Doubt(doubt)] if is_doubtful else [], None
    reading = example.replace(",", ".") if mark == as_decimal else re.sub("[.,]", "", example)
    return (mark, [f"In {name}, {quote(example)} was read as {reading}. If that is wrong, set --decimal."], None)


def _undress(cells: pd.Series, parts: pd.DataFrame) -> tuple[pd.Series, pd.Series, list[str]]:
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
