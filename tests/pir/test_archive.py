"""`open --anonymity`, and the ring-LWE products on the simulated core."""

import json
import random

import pytest

from keysieve import archive, pir
from keysieve.archive.errors import DeletedError, NotFoundError
from keysieve.device import Device
from keysieve.errors import KeysieveError
from support import keysieve, refusal

LINES = [b"line %d %s\n" % (i, b"x" * (i * i)) for i in range(25)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anonymity")
    (folder / "log").write_bytes(b"".join(LINES))
    keysieve("keygen", "--set", "peks-1024", "me", cwd=folder)
    keysieve("ingest", "me.pub", "store", "log", cwd=folder, env={"XDG_STATE_HOME": str(folder)})
    return folder


def segment_of(folder):
    return archive.open_store(folder / "store").segments().segments[0].id


def test_the_store_sees_only_blocks(folder, monkeypatch):
    key, store = archive.SecretKey.load(folder / "me.key"), archive.open_store(folder / "store")
    segment, read, fetch = segment_of(folder), [], store.fetch
    monkeypatch.setattr(store, "fetch", lambda *asked: read.append(asked[1]) or fetch(*asked))

    def opened(*numbers):
        ids = [archive.RecordId(segment, number) for number in numbers]
        return [record.data for record in archive.open_records(key, store, ids, anonymity=10)]

    assert opened(3, 24, 10) == [LINES[3], LINES[24], LINES[10]]
    assert read == [range(10), range(10, 25), range(10, 25)]
    with pytest.raises(NotFoundError, match="the segment holds 25"):
        opened(25)
    store.delete(segment, [5])
    with pytest.raises(DeletedError):
        opened(5)
    assert opened(6) == [LINES[6]]


def test_the_command_warns_of_a_small_segment(folder):
    ids = [f"{segment_of(folder)}:{number}" for number in (7, 0)]
    result = keysieve("open", "--anonymity", 100, "me.key", "store", *ids, cwd=folder)
    assert result.stdout.encode() == LINES[7] + LINES[0]
    assert result.stderr.count("has only 25 records to hide among") == 1
    huge = refusal("open", "--anonymity", 24, "me.key", "store", ids[0] + "9", cwd=folder)
    assert "the segment holds 25" in huge


def test_the_command_on_the_simulated_core(folder):
    options = "--anonymity", 2, "--device", "sim", "--stats"
    result = keysieve("open", *options, "me.key", "store", f"{segment_of(folder)}:2", cwd=folder)
    assert result.stdout.encode() == LINES[2]
    assert json.loads(result.stderr)["device"] == "sim"


def test_the_simulated_core_gives_the_same_answer():
    key = pir.SecretKey.generate()
    with Device("sim") as device:
        for count, width in [(17, 90), (2, 600)]:  # more than one batch; more than one column
            rows = [random.randbytes(width) for _ in range(count)]
            query = key.query(count, count - 1)
            answer = pir.answer(rows, query, device=device)
            assert answer == pir.answer(rows, query)
            assert key.decode(answer, count - 1) == rows[-1]
        assert pir.PreparedBlock(rows).answer(query, device=device) == answer
        with pytest.raises(KeysieveError, match="only rlwe"):
            pir.answer(rows, pir.SecretKey.generate("gm", 2048).query(2, 0), device=device)
