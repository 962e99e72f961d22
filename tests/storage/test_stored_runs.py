"""Files of each released format must open, whole, in every later release. Never write these again."""

import json
import shutil
from pathlib import Path

import pytest

from boems_core.storage.run_file import read_log, to_bytes

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("kind", ["search", "comparison", "tuning"])
def test_a_version_1_file_opens_whole_and_continues(boems, tmp_path, kind):
    path = Path(shutil.copy(STORED / f"version1-{kind}.jsonl", tmp_path))
    header, *lines = map(json.loads, path.read_text().splitlines())
    log = read_log(path)
    assert (header["version"], log.kind, log.dataset.y.tolist()) == (1, kind, header["datasets"][0]["y"])
    written = [json.loads(line) for line in to_bytes(log).splitlines()[1:]]
    assert written == lines
    assert boems("resume", path, "--budget", log.settings.budget + 2, "--workers", 1).exit_code == 0
    assert len(read_log(path).records) > len(lines)
