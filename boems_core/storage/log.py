"""Everything that a run file holds, as one value."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.storage.kinds import kind_named

LOCAL_OWNER = "local"
MAX_NAME_LENGTH = 120


@dataclass(frozen=True, eq=False)
class RunLog:
    kind: str
    datasets: tuple[Dataset, ...] = field(repr=False)
    settings: Any
    records: tuple[Any, ...] = field(default=(), repr=False)
    name: str = ""
    """By default, the names of the datasets."""
    owner: str = LOCAL_OWNER
    created: float = field(default_factory=time.time)
    ended_at: int | None = None
    """The number of records, if time or the models ran out before the budget did."""

    def __post_init__(self) -> None:
        name = self.name.strip() or ", ".join(dataset.name for dataset in self.datasets)
        object.__setattr__(self, "name", " ".join(name.split())[:MAX_NAME_LENGTH])

    @property
    def dataset(self) -> Dataset:
        return self.datasets[0]

    @property
    def total(self) -> int:
        planned = kind_named(self.kind).total(self.datasets, self.settings)
        return planned if self.ended_at is None else min(self.ended_at, planned)

    def continued(self, **changes: Any) -> "RunLog":
        """The same run with the settings that it goes on with, such as a larger `budget`."""
        given = {name: value for name, value in changes.items() if value is not None}
        settings = replace(self.settings, **kind_named(self.kind).continued(self, given))
        log = replace(self, settings=settings, ended_at=None if given else self.ended_at)
        if log.total < len(log.records):
            raise InputError(
                f"The run already has {len(log.records):,} evaluations, more than a budget of "
                f"{log.settings.budget:,} allows. The budget is the new total, so give a larger one."
            )
        return log
