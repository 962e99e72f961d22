import json
import math
import tracemalloc
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pytest
from examples import table

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.stored import Unbounded
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import Kernel, structure
from boems_core.runs.storage import codec, migrations
from boems_core.runs.storage.migrations import Migration
from boems_core.runs.storage.run_file import from_bytes, read_log, to_bytes
from boems_core.runs.storage.searches import search_log
from boems_core.runs.storage.writer import RunWriter
from boems_core.search.settings import SearchSettings

STORED = Path(__file__).with_name("stored")


def stored_and_read(value):
    return codec.from_stored(type(value), json.loads(codec.to_line(codec.to_stored(value))))


@dataclass(frozen=True)
class Declared:
    tree: Kernel | None
    values: Floats
    worst: Unbounded
    count: int = 3


def test_a_field_is_stored_by_its_annotation_and_earlier_files_get_its_default():
    tree = parse_kernel("SE*PER(period==0.1) + LIN(offset=2)")
    back = stored_and_read(Declared(tree, np.array([0.1, -math.inf]), math.inf, np.int64(4)))
    assert (back.tree, back.values.tolist(), back.worst, back.count) == (tree, [0.1, -math.inf], math.inf, 4)
    assert codec.from_stored(Declared, {"tree": None, "values": [], "worst": 1, "gone": 2}).count == 3


def test_many_wrong_items_take_no_more_memory_than_one():
    stored = {"name": "x", "levels": [1] * 100_000}
    codec.from_stored(Column, {"name": "x"})
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"'levels\.0' is wrong"):
        codec.from_stored(Column, stored)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def places_in(stored, path=()):
    yield path
    if isinstance(stored, dict | list):
        for key in stored if isinstance(stored, dict) else range(min(len(stored), 2)):
            yield from places_in(stored[key], (*path, key))


@pytest.mark.parametrize("name", ["update", "groups", "comparison", "tuning"])
def test_any_wrong_value_gives_a_run_or_one_plain_message(name):
    lines = to_bytes(read_log(STORED / f"version2-{name}.jsonl")).splitlines()
    wrong, rng, refused = [None, -1, 1e300, math.nan, "<b>", [], {}, [[1]]], np.random.default_rng(0), 0
    places = [place for place in places_in(list(map(json.loads, lines))) if len(place) > 1]
    for *path, last in (places[at] for at in rng.choice(len(places), 100)):
        part = stored = list(map(json.loads, lines))
        for key in path:
            part = part[key]
        part[last] = wrong[rng.integers(len(wrong))]
        try:
            from_bytes("\n".join(map(json.dumps, stored)).encode(), "run")
        except InputError as error:
            refused += 1
            assert str(error).startswith("run ") and "\n" not in str(error) and "pydantic" not in str(error)
    assert refused > 50


@pytest.mark.parametrize("most_as_lists", [codec.MOST_AS_LISTS, 0], ids=["lists", "packed"])
def test_a_dataset_comes_back_to_the_last_bit(monkeypatch, most_as_lists):
    monkeypatch.setattr(codec, "MOST_AS_LISTS", most_as_lists)
    data = replace(table(), errors=np.linspace(0, 1, 60), future_x=table().x[:2], notes=("a", "b"), warnings=("b",))
    back = stored_and_read(data)
    for field in fields(Dataset):
        np.testing.assert_equal(getattr(back, field.name), getattr(data, field.name))
    assert back.x.flags.c_contiguous  # sums in another order would round differently


@pytest.mark.parametrize(
    ("old", "new"), [(b'"packed":"', b'"packed":"AAAA'), (b"[60,4]", b"[61,4]"), (b"[60,4]", b"[60000000000,4]")]
)
def test_damaged_packed_numbers_are_explained(monkeypatch, old, new):
    monkeypatch.setattr(codec, "MOST_AS_LISTS", 0)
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
