"""What a user can say about how to read a file. Whatever is left unsaid is guessed, with a note."""

from dataclasses import dataclass
from typing import Literal

from boems_core.errors import InputError

Every = Literal["minute", "hour", "day", "week", "month", "quarter", "year"]
Aggregate = Literal["mean", "sum"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of the same name."""

    x: tuple[str, ...] = ()
    y: str | None = None
    sheet: str | None = None
    where: tuple[str, ...] = ()  # each is COLUMN=VALUE
    missing: tuple[str, ...] = ()
    dayfirst: bool | None = None
    decimal: DecimalMark | None = None
    wide: bool | None = None
    since: str | None = None
    until: str | None = None
    every: Every | None = None
    aggregate: Aggregate | None = None


class AmbiguousError(InputError):
    """The file can be read in two ways, and the field `option` of ReadOptions settles which."""

    def __init__(self, message: str, option: Literal["dayfirst", "decimal"] = "dayfirst") -> None:
        super().__init__(message)
        self.option = option
