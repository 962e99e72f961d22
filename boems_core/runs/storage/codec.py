"""Between a run's values and the lines of its file. Their own dataclasses and named tuples say what is stored.

A new field is stored and checked by its annotation. Earlier files get its default, unless `migrations` says otherwise.
"""

import base64
import json
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.limits import MAX_INPUTS, MAX_ROWS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text

Stored = dict[str, Any]
UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_CONFIG: Any = {"allow_inf_nan": False, "val_json_bytes": "base64"}
MOST_AS_LISTS = 100_000
"""Lists can be read by anyone, and packed numbers ten times as quickly."""


def to_stored(value: Any, exclude: set[str] | None = None) -> Stored:
    """The fields of a dataclass or a named tuple, but those in `exclude`, ready for `to_line`."""
    write = _adapter(value.__class__).serializer.to_python
    (stored,) = write((value,), exclude={0: exclude or set()}, context=_FORMS, warnings=False)
    return stored if isinstance(stored, dict) else dict(zip(value._fields, stored, strict=True))


def from_stored(kind: Any, stored: Stored) -> Any:
    """The `kind` that has these fields. Raises one of UNREADABLE if they are not what it declares."""
    from pydantic import ValidationError

    try:
        return _validator(kind).validate_python((stored,), context=_FORMS)[0]
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"][1:] if "(" not in str(part))
        if first["type"].startswith("missing"):
            raise KeyError(field) from None
        raise ValueError(first.get("ctx", {}).get("error") or f"'{field}' is wrong ({first['msg']})") from None


def to_line(stored: Stored) -> bytes:
    """One line of JSON. Raises ValueError for a number that is not finite."""

    def plain(value: Any) -> Any:
        return base64.b64encode(value).decode() if isinstance(value, bytes) else value.item()  # NumPy's scalars

    return json.dumps(stored, separators=(",", ":"), allow_nan=False, default=plain).encode() + b"\n"


@cache
def _adapter(kind: Any) -> Any:
    """It stands in a tuple, because a bare dataclass takes no configuration."""
    from pydantic import TypeAdapter  # a search that stays in memory need not wait for it

    return TypeAdapter(tuple[kind], config=_CONFIG)


@cache
def _validator(kind: Any) -> Any:
    from pydantic_core import SchemaValidator

    return SchemaValidator(_failing_fast(_adapter(kind).core_schema), _CONFIG)


def _failing_fast(schema: Any) -> Any:
    """A report on each of a hostile file's millions of wrong items would fill the memory."""
    if isinstance(schema, dict):
        stops = {"fail_fast": True} if schema.get("type") in ("tuple", "list", "dict") else {}
        return {key: _failing_fast(part) for key, part in schema.items()} | stops
    return list(map(_failing_fast, schema)) if isinstance(schema, list) else schema


def _write_number(value: float) -> float | str:
    return value if math.isfinite(value) else str(value)


def _write_floats(array: Floats) -> Any:
    if array.size <= MOST_AS_LISTS:
        return (array if np.isfinite(array).all() else np.vectorize(_write_number, "O")(array)).tolist()
    import pyarrow

    packed = pyarrow.compress(array.astype("<f8").tobytes(order="F"), "zstd", asbytes=True)
    return {"shape": array.shape, "packed": packed}


def read_floats(stored: Any) -> Floats:
    """The array that was stored as lists or packed."""
    if not isinstance(stored, dict):
        return np.array(stored, dtype=float)
    import pyarrow

    shape = tuple(map(int, stored["shape"]))
    if not 0 < math.prod(shape) <= MAX_ROWS * MAX_INPUTS:
        raise ValueError(f"it is past the limit of {MAX_ROWS:,} rows or {MAX_INPUTS} inputs")
    try:
        content = pyarrow.decompress(base64.b64decode(stored["packed"]), 8 * math.prod(shape), "zstd")
    except OSError:
        raise ValueError("its packed numbers can't be unpacked") from None
    return np.array(np.frombuffer(content, "<f8").reshape(shape, order="F"), dtype=float, order="C")


class _Form(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


_FORMS = {
    "kernel": _Form(partial(kernel_text, values=True), parse_kernel),
    "floats": _Form(_write_floats, read_floats),
    "indices": _Form(np.ndarray.tolist, partial(np.array, dtype=np.intp)),
    "mask": _Form(lambda mask: mask.astype(int).tolist(), partial(np.array, dtype=bool)),
    "unbounded": _Form(_write_number, float),
}
"""By the names that `StoredAs` gives."""
