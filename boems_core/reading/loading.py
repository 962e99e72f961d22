"""From a source to a dataset."""

from boems_core.base.limits import MIN_ROWS
from boems_core.data.dataset import Dataset
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table
from boems_core.reading.options import ReadOptions
from boems_core.reading.selection import Reading, read_table


def read_source(source: Source, options: ReadOptions, fewest: int = MIN_ROWS) -> Reading:
    return read_table(open_for(source, options), options, fewest)


def load_dataset(source: Source, options: ReadOptions | None = None, fewest: int = MIN_ROWS) -> Dataset:
    """`source` is a path, "sample:NAME" or an Upload."""
    return read_source(source, options or ReadOptions(), fewest).dataset


def open_for(source: Source, options: ReadOptions) -> Table:
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    return open_table(source, options.sheet, wanted, options.encoding)
