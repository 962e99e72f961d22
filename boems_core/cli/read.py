"""`boems read`: the table as it was understood."""

import sys

from boems_core.cli.data_options import DataArgument, print_notes, with_data_options
from boems_core.data.export import to_csv
from boems_core.data.options import ReadOptions


@with_data_options
def read(data: DataArgument, options: ReadOptions) -> None:
    """Print the table as understood, as CSV: the inputs, then the target."""
    from boems_core.data.loading import read_source

    reading = read_source(data, options)
    print_notes(reading.dataset)
    sys.stdout.write(to_csv(reading.frame()))
