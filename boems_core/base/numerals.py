"""Numbers as a reader would write them."""

import math

_MOST_DIGITS = 12


def numeral(value: float | None, digits: int = 4) -> str:
    """To `digits` figures, but with every figure before the point: 46,437 or 13.48 or 0.00123. No number is a dash."""
    if value is None or not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    power = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    if not -6 <= power < 15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(digits - 1 - power, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def numerals_apart(first: float, second: float, digits: int = 3) -> tuple[str, str]:
    """Two numbers that a sentence compares, with as many more figures as it takes to tell them apart."""
    enough = (more for more in range(digits, _MOST_DIGITS) if numeral(first, more) != numeral(second, more))
    digits = next(enough, digits)
    return numeral(first, digits), numeral(second, digits)
