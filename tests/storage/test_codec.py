import json
import math
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from examples import table

from boems_core.base.errors import InputError
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.gp.fitting.task import Fit
from boems_core.kernels.tree import structure
from boems_core.runs.storage import migrations
from boems_core.runs.storage.codec import arrays
from boems_core.runs.storage.codec.datasets import read_dataset, write_dataset
from boems_core.runs.storage.migrations import Migration
from boems_core.runs.storage.run_file import from_bytes, read_log, to_bytes
from boems_core.runs.storage.searches import search_log
from boems_core.runs.storage.writer import RunWriter
from boems_core.search.records import Evaluation, Origin
from boems_core.search.settings import SearchSettings

STORED = Path(__file__).with_name("stored")


def lines_of(name):
    return [json.loads(line) for line in to_bytes(read_log(STORED / f"version1-{name}.jsonl")).splitlines()]


def test_no_field_has_been_left_out_of_the_codec():
    header, record, *_ = lines_of("logs")
    dataset = header["datasets"][0]
    written = {
        Dataset: dataset,
        Column: dataset["inputs"][0],
        SearchSettings: header["settings"],
        Evaluation: [*record, "note"],
        Fit: [*record["fit"], "tree"],
        Origin: record["origin"],
    }
    for name in ("comparison", "tuning"):
        written[type(read_log(STORED / f"version1-{name}.jsonl").settings)] = lines_of(name)[0]["settings"]
    for kind, keys in written.items():
        assert {field.name for field in fields(kind)} <= set(keys), kind


@pytest.mark.parametrize("most_as_lists", [arrays.MOST_AS_LISTS, 0], ids=["lists", "packed"])
def test_a_dataset_comes_back_to_the_last_bit(monkeypatch, most_as_lists):
    monkeypatch.setattr(arrays, "MOST_AS_LISTS", most_as_lists)
    data = replace(table(), errors=np.linspace(0, 1, 60), future_x=table().x[:2], notes=("a", "b"), warnings=("b",))
    back = read_dataset(json.loads(json.dumps(write_dataset(data))))
    for field in fields(Dataset):
        np.testing.assert_equal(getattr(back, field.name), getattr(data, field.name))
    assert back.x.flags.c_contiguous  # sums in another order would round differently


@pytest.mark.parametrize(
    ("old", "new"), [(b'"packed":"', b'"packed":"AAAA'), (b"[60,4]", b"[61,4]"), (b"[60,4]", b"[60000000000,4]")]
)
def test_damaged_packed_numbers_are_explained(monkeypatch, old, new):
    monkeypatch.setattr(arrays, "MOST_AS_LISTS", 0)
    with pytest.raises(InputError, match="damaged at line 1"):
        from_bytes(to_bytes(search_log(table(), SearchSettings())).replace(old, new), "run")


SPOILT = {
    "score": lambda one: replace(one, score=math.nan),
    "noise": lambda one: replace(one, fit=replace(one.fit, noise=0.0)),
    "clue": lambda one: replace(one, fit=replace(one.fit, information=(math.inf,))),
    "values": lambda one: replace(one, tree=structure(one.tree)),
    "transform": lambda one: replace(one, transform="cube"),
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_a_record_that_could_not_be_read_back_is_never_written(tmp_path, spoil):
    log, path = read_log(STORED / "version1-logs.jsonl"), tmp_path / "run.jsonl"
    with RunWriter.create(path, replace(log, records=log.records[:2])) as writer:
        with pytest.raises(InputError, match="Evaluation 3 cannot be saved"):
            writer.append(spoil(log.records[2]))
        assert len(read_log(path).records) == len(writer.log.records) == 2
    with pytest.raises(InputError, match="cannot be saved"):
        RunWriter.create(tmp_path / "other.jsonl", replace(log, records=(spoil(log.records[0]),)))
    assert list(tmp_path.iterdir()) == [path]


def test_a_header_that_could_not_be_read_back_is_never_written(tmp_path):
    log = search_log(table(), SearchSettings())
    for spoilt in (replace(log, created=math.nan), replace(log, datasets=(replace(table(), future_x=[math.inf] * 4),))):
        with pytest.raises(InputError, match="The run cannot be saved"):
            RunWriter.create(tmp_path / "run.jsonl", spoilt)
    assert not list(tmp_path.iterdir())


def test_migrations_run_in_order_from_the_files_version(monkeypatch):
    def step(letter):
        return Migration(lambda h: h | {"seen": h["seen"] + letter}, lambda r, h: [*r, h["seen"]])

    monkeypatch.setattr(migrations, "MIGRATIONS", {1: step("a"), 2: step("b"), 3: step("c")})
    monkeypatch.setattr(migrations, "VERSION", 4)
    header, migrate = migrations.migrated({"version": 2, "seen": ""})
    assert (header["seen"], migrate([])) == ("bc", ["b", "bc"])
