"""Kept until its callers use Study."""

from collections.abc import Iterator, Sequence

from boems_core.dataset.dataset import Dataset
from boems_core.search.records import Evaluation
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.study import MapFits, Study


def search(
    dataset: Dataset, settings: SearchSettings, history: Sequence[Evaluation] = (), map_fits: MapFits = map
) -> Iterator[Evaluation]:
    return Study(Setup(dataset, settings), history).run(map_fits)
