"""Marks a type that pydantic can't store by itself. `runs/storage/codec.py` has a writer and a reader for each form."""

from dataclasses import dataclass
from typing import Annotated, Any


@dataclass(frozen=True)
class StoredAs:
    form: str

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema  # only those who open a run file pay for it

        write = core_schema.plain_serializer_function_ser_schema(
            lambda value, info: info.context[self.form].write(value), info_arg=True
        )
        return core_schema.with_info_plain_validator_function(
            lambda stored, info: info.context[self.form].read(stored), serialization=write
        )


Unbounded = Annotated[float, StoredAs("unbounded")]
"""A number that may be infinite. No other float in a run file may."""
