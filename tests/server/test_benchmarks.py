"""The benchmarks check every answer, so their short forms are tests too."""

import json

import pytest

from support import keysieve


def tables(*arguments):
    return json.loads(keysieve("bench", *arguments, "--json").stdout)["tables"]


def test_endurance():
    (table,) = tables("endurance", "--seconds", 1)
    assert len(table["rows"]) == 10
    assert all(row["heap_mb"] > 0 for row in table["rows"])


@pytest.mark.soak
def test_server():
    passes, races = tables("server", "--gigabytes", 0.01, "--clients", 2, "--set", "peks-1024")
    assert [row["trapdoors"] for row in passes["rows"]] == [1, 32, 128]
    assert all(row["ratio"] > 0 for row in races["rows"])
