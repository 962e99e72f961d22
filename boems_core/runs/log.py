"""Everything that a run file holds, as one value. Each kind of run is a subclass."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.runs.checks import check_dataset

LOCAL_OWNER = "local"
MAX_NAME_LENGTH = 120
_YEAR_3000 = 32_503_680_000


@dataclass(frozen=True, eq=False)
class RunLog:
    kind: ClassVar[str]
    """In the run file."""
    spoken_kind: ClassVar[str]
    unit: ClassVar[str] = "evaluation"
    """What one record is."""
    record_type: ClassVar[type]
    """A dataclass or a named tuple."""

    datasets: tuple[Dataset, ...] = field(repr=False)
    settings: Any
    """A frozen dataclass with a `budget`. Each kind declares which."""
    records: tuple[Any, ...] = field(default=(), repr=False)
    name: str = ""
    """By default, the names of the datasets."""
    owner: str = LOCAL_OWNER
    created: float = field(default_factory=time.time)
    ended_at: int | None = None
    """The number of records, if time or the models ran out before the budget did."""
    cut_off: bool = False
    """Whether its file ended in the middle of a record, and it has not been continued since."""

    def __post_init__(self) -> None:
        name = self.name.strip() or ", ".join(dataset.name for dataset in self.datasets)
        object.__setattr__(self, "name", " ".join(name.encode(errors="replace").decode().split())[:MAX_NAME_LENGTH])

    @property
    def dataset(self) -> Dataset:
        return self.datasets[0]

    @property
    def contents(self) -> list[tuple[str, str]]:
        """Names and fingerprints, for a list of runs."""
        return [(dataset.name, dataset.fingerprint) for dataset in self.datasets]

    @property
    def planned(self) -> int:
        """The most records that these datasets and settings allow."""
        raise NotImplementedError

    @property
    def total(self) -> int:
        return self.planned if self.ended_at is None else min(self.ended_at, self.planned)

    @property
    def seconds_allowed(self) -> float | None:
        """What is left of a limit on time, if there is one."""
        return None

    @property
    def notes(self) -> list[str]:
        """What a reader should know of the file."""
        if not self.cut_off:
            return []
        return [
            f"The run file was cut off in the middle of {self.unit} {len(self.records) + 1:,}. The "
            f"{len(self.records):,} before it are whole. Continue the run, or use a complete copy of the file."
        ]

    def check(self) -> None:
        """Raises ValueError if its parts do not fit together, as in a damaged file."""
        if not (self.datasets and 0 <= self.created < _YEAR_3000):
            raise ValueError("it has no dataset or no date")
        for dataset in self.datasets:
            check_dataset(dataset)

    def check_record(self, record: Any) -> None:
        """Raises ValueError if the record can't be one of this run's."""

    def finished(self, further: Iterable[Any] = ()) -> Self:
        """With all the records that were to come."""
        log = replace(self, records=(*self.records, *further)) if further else self
        return replace(log, ended_at=len(log.records)) if len(log.records) < log.total else log

    def continued(self, **changes: Any) -> Self:
        """The same run with the settings that it goes on with, such as a larger `budget`."""
        given = {name: value for name, value in changes.items() if value is not None}
        settings = replace(self.settings, **self._changes_for(given))
        log = replace(self, settings=settings, ended_at=None if given else self.ended_at, cut_off=False)
        if log.total < len(log.records):
            raise InputError(
                f"The run already has {len(log.records):,} evaluations, more than a budget of "
                f"{log.settings.budget:,} allows. The budget is the new total, so give a larger one."
            )
        return log

    def _changes_for(self, asked: dict[str, Any]) -> dict[str, Any]:
        """The changes of settings with which the run goes on, given those that the user asked for."""
        return asked
