"""The one door for data: a file, a DataFrame and arrays all become a table of cells, and then a dataset."""

from boems_core.base.limits import MIN_ROWS
from boems_core.data.dataset import Dataset
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table
from boems_core.reading.options import ReadOptions
from boems_core.reading.selection import Reading, read_table


def read_source(source: Source, options: ReadOptions, fewest: int = MIN_ROWS) -> Reading:
    """What `load_dataset` would give, with how it was read and any question that is still open."""
    return read_table(open_for(source, options), options, fewest)


def load_dataset(source: Source, options: ReadOptions | None = None, fewest: int = MIN_ROWS) -> Dataset:
    """The dataset of a path, "sample:NAME", an Upload, a DataFrame or Arrays, with at least `fewest` rows.

    What the `options` leave open is guessed, with a note. Where a guess could mislead, it raises AmbiguousError.
    """
    return read_source(source, options or ReadOptions(), fewest).settled()


def open_for(source: Source, options: ReadOptions) -> Table:
    """The table of the source. Of a workbook, that of the sheet with the columns that the `options` name."""
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    return open_table(source, options.sheet, wanted, options.encoding)
