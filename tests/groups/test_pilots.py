"""The best models of a few groups open the searches of the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from boems_core import search_groups
from boems_core.kernels.tree import base
from boems_core.runs.execution.workers import open_workers
from boems_core.runs.groups.each_group import further_groups
from boems_core.runs.groups.packing import opened
from boems_core.runs.groups.pilots import models_for, pilot_places, pilots_from
from boems_core.runs.groups.standings import remarks
from boems_core.runs.storage.run_file import read_log
from boems_core.search.setting_up import Setup

DAYS = np.arange(50.0)
ODD = 7


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """All rise in a line, and the last has a cycle too. The first three are a row longer."""
    rng, frames, path = np.random.default_rng(0), [], tmp_path_factory.mktemp("pilots") / "run.jsonl"
    for place in range(8):
        y = (place + 1) * (0.2 * DAYS + rng.normal(0, 0.5, len(DAYS)) + 3 * np.sin(DAYS * 1.1) * (place == ODD))
        frames.append(pd.DataFrame({"shop": f"s{place}", "day": DAYS, "y": y})[int(place > 2) :])
    search_groups(pd.concat(frames), "shop", workers=1, transform="none", likelihood="gaussian").save(path)
    return read_log(path)


def test_groups_like_the_pilots_end_sooner_and_another_finds_its_own_structure(log):
    searches = [opened(searched) for searched in log.searched.values()]
    assert sorted(pilot_places(log)) == [0, 1, 2]
    assert [bool(one.measured.of_sisters) for one in searches] == [False] * 3 + [True] * 5
    counts = [len(one.records) for one in searches]
    assert max(counts[3:ODD]) < min(counts[:3])
    assert ["PER" in one.result.best_evaluation.kernel for one in searches[3:]] == [False] * 4 + [True]


def test_a_group_says_that_its_search_ended_early(log):
    assert any(note.startswith("The search ended early, since") for note in remarks(log)[0])


def test_a_resumed_run_opens_with_the_same_models(log):
    with open_workers(1) as workers:
        [again] = further_groups(replace(log, records=[one for one in log.records if one.group != 4]), workers)
    assert [one.score for one in opened(again).records] == [one.score for one in opened(log.searched[4]).records]


def test_a_pilot_that_saw_later_rows_gives_nothing(log):
    pilots, settings = pilots_from([log.searched[0]]), log.settings.search
    assert models_for(Setup(log.datasets[4], settings), pilots)
    assert not models_for(Setup(log.datasets[4], replace(settings, holdout=0.2)), pilots)


def test_a_group_without_holidays_takes_a_pilots_model_without_them(log):
    [pilot], setup = pilots_from([log.searched[0]]), Setup(log.datasets[4], log.settings.search)
    assert models_for(setup, [pilot._replace(tree=pilot.tree + base("HOL"))]) == models_for(setup, [pilot])


@pytest.mark.parametrize("given", [{"budget": 20}, {"start": "SE"}, {"without": ("borrowing",)}, {"strategy": "cks"}])
def test_there_are_no_pilots_if_the_user_says_what_to_try(log, given):
    settings = replace(log.settings, search=replace(log.settings.search, **given))
    assert not pilot_places(replace(log, settings=settings))
