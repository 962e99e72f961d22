"""A page's data: a sample or a file, read with the options that the visitor has chosen."""

from collections.abc import Callable
from dataclasses import dataclass

from boems_core.data.dataset import Dataset
from boems_core.reading.files.source import Upload
from boems_core.reading.layout.table import Table
from boems_core.reading.options import ReadOptions
from boems_core.reading.samples import Sample
from boems_core.reading.selection import Reading
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.ui.state import Choice, Several


@dataclass(frozen=True, eq=False)
class DataChoice:
    source: str | Upload
    options: ReadOptions
    reading: Reading
    table: Table
    sample: Sample | None
    where: Several
    """The choice behind `options.where`."""
    pool: Choice[bool | None]
    groups: Callable[[], GroupsLog] | None = None
    """Reads all the groups, which is slow, if `reading` is of the one that stands for them."""

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        return self.groups().datasets if self.groups else (self.dataset,)

    def differs_from(self, log: RunLog) -> bool:
        """Whether its rows are other than those of the run."""
        return [one.fingerprint for one in self.datasets] != [one.fingerprint for one in log.datasets]

    @property
    def dataset(self) -> Dataset:
        return self.reading.dataset

    def keep_only(self, column: str, value: str) -> None:
        self.where.set((*self.options.where, f"{column}={value}"))

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The columns that the rows could be grouped by, likeliest first."""
        used = (*self.reading.x, self.reading.y)
        labels = (name for name in self.table.labels if name not in used)
        return tuple(dict.fromkeys((*self.reading.series_labels, *labels)))
