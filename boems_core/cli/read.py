"""`boems read`: the table as it was understood."""

import sys

from boems_core.cli.options import DataArgument, print_notes, with_data_options, with_search_options
from boems_core.data.export import to_csv
from boems_core.data.ranges import rows_within
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.reading.loading import read_source
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings


@with_data_options
@with_search_options(only=("transform", "exclude"))
def read(data: DataArgument, options: ReadOptions, settings: SearchSettings) -> None:
    """Print the table as understood, as CSV: the inputs, then the target."""
    reading = read_source(data, options)
    if settings.transform in TRANSFORMS:  # the table keeps its values, but one that the transform can't take is refused
        TRANSFORMS[settings.transform].applied(reading.dataset)
    print_notes(reading.dataset.notes)
    sys.stdout.write(to_csv(reading.frame()[~rows_within(reading.dataset, settings.exclude)]))
