"""The product's one CSV writer."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(frame: "pd.DataFrame") -> str:
    """CSV without the index: ISO dates, exact numbers, and text that no spreadsheet runs as a formula.

    A number that is not finite is left blank, since a spreadsheet would take `inf` for text.
    """
    import pandas as pd

    cells = pd.DataFrame({place: _cells(frame.iloc[:, place]) for place in range(frame.shape[1])})
    return cells.to_csv(index=False, header=[_as_text(str(name)) for name in frame], lineterminator="\n")


def to_download(frame: "pd.DataFrame") -> bytes:
    """The same as a file. Excel takes it for UTF-8, and keeps its accents, only if a byte order mark opens it."""
    return to_csv(frame).encode("utf-8-sig", errors="replace")


def iso_times(times: NDArray[np.datetime64]) -> NDArray[np.str_]:
    """Dates, with as much of the clock as any of them needs."""
    known = times[~np.isnat(times)]
    unit: Any = next((unit for unit in ("D", "s") if (known == known.astype(f"datetime64[{unit}]")).all()), "ms")
    return np.where(np.isnat(times), "", np.datetime_as_string(times, unit=unit))


def _cells(values: "pd.Series") -> Any:
    array = values.to_numpy()
    if array.dtype.kind == "M":
        return iso_times(array)
    if array.dtype.kind == "f":
        array = np.where(np.isfinite(array), array, np.nan)
    if array.dtype.kind == "f" and (np.abs(array) < 2**53).all() and (array % 1 == 0).all():
        return array.astype(np.int64)
    return array if array.dtype.kind in "biuf" else [_as_text(cell) for cell in array]


def _as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return None if isinstance(cell, float) and not np.isfinite(cell) else cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # a bare return would start a new row unquoted
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith("\t") else cell
