"""The batch call: threads, waves, files, pipes and memory."""

import os
import random
import subprocess
import sys

import pytest

from _keysieve.spec.peks import SETS
from keysieve import peks
from keysieve._native import ffi, lib
from keysieve.device import Device
from peks import model
from support import COMMAND, keysieve
from support.searches import items_of

SIZE = 3360
WORDS = [b"%d" % i for i in range(300)]  # more than one block of trapdoors
# About one seed in 200 lets a wrong word of this job through the sieve. This is such a seed.
SEED, STRAY_CIPHERTEXT, STRAY_TRAPDOOR = (366).to_bytes(32, "little"), 1162, 108


@pytest.fixture(scope="module")
def job(key_for, tmp_path_factory):
    """Trapdoors, ciphertexts, a folder with both, and the pairs that match."""
    key, rng = key_for("peks-1024"), random.Random(1)
    numbers = [rng.randrange(2 * len(WORDS)) for _ in range(4001)]  # more than one wave
    trapdoors = key.trapdoors(WORDS)
    ciphertexts = key.public_key.encrypt([b"%d" % number for number in numbers], seed=SEED)
    folder = tmp_path_factory.mktemp("scan")
    (folder / "t").write_bytes(trapdoors.to_bytes())
    (folder / "c").write_bytes(ciphertexts.to_bytes())
    return trapdoors, ciphertexts, folder, [p for p in enumerate(numbers) if p[1] < len(WORDS)]


def call(trapdoors, ranges, flags=0, set_id=2):
    pairs = []

    @ffi.callback("ks_peks_sink")
    def sink(_context, matches, count, _scanned):
        pairs.extend((matches[i].ciphertext, matches[i].trapdoor) for i in range(count))
        return 0

    request = (set_id, trapdoors, len(trapdoors), ffi.new("ks_peks_range[]", ranges), len(ranges))
    return lib.ks_peks_test(ffi.NULL, *request, flags, sink, ffi.NULL, ffi.NULL), pairs


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("count", [1, 5, 64])
def test_few_trapdoors_find_the_same_in_a_file_that_is_mapped(job, threads, count):
    trapdoors, _, folder, expected = job
    few = peks.Trapdoors(trapdoors.set_name, trapdoors.key_id, trapdoors.data[: count * 2048])
    found = peks.search(few, folder / "c", device=Device("cpu", threads))
    assert [match[:2] for match in found] == [pair for pair in expected if pair[1] < count] != []


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("from_file", [False, True])
def test_matches_come_in_order(job, threads, from_file):
    trapdoors, ciphertexts, folder, expected = job
    source, waves = folder / "c" if from_file else ciphertexts, []
    stats = peks.scan(trapdoors, source, waves.append, device=Device("cpu", threads))
    assert [match[:2] for wave in waves for match in wave] == expected
    assert (stats.tests, stats.confirms) == (len(WORDS) * len(ciphertexts), len(expected) + 1)
    assert threads > 1 or len(waves) > 1


def test_the_one_confirm_too_many_is_a_wrong_word_that_passes_the_models_sieve(job):
    trapdoors, ciphertexts, _, expected = job
    (row,) = (row for row in SETS if row.name == trapdoors.set_name)
    pair = items_of(trapdoors)[STRAY_TRAPDOOR], items_of(ciphertexts)[STRAY_CIPHERTEXT]
    assert abs(model.differences(row, *pair)).max() <= row.bound
    assert (STRAY_CIPHERTEXT, STRAY_TRAPDOOR) not in expected


def test_ranges_are_numbered_as_one(job):
    trapdoors, ciphertexts, folder, expected = job
    memory = ffi.from_buffer("uint8_t[]", ciphertexts.data)
    with open(folder / "c", "rb") as file:
        ranges = [
            {"data": memory, "count": 3},
            {"fd": -1, "count": 0},
            {"fd": file.fileno(), "offset": 32 + 3 * SIZE, "count": 97},
            {"data": memory + 100 * SIZE, "count": 1},
        ]
        assert call(trapdoors.data, ranges) == (lib.KS_OK, [p for p in expected if p[0] <= 100])


def test_bad_requests_get_named_errors(job):
    trapdoors, _, folder, _ = job
    one = trapdoors.data[:2048]
    with open(folder / "c", "rb") as file:
        beyond = {"fd": file.fileno(), "offset": 4000 * SIZE, "count": 2}
        assert call(one, [beyond])[0] == lib.KS_ERR_TRUNCATED
    assert call(one, [{"fd": -1, "count": 1}])[0] == lib.KS_ERR_IO
    assert call(one, [{"fd": 0, "count": 2**63}])[0] == lib.KS_ERR_LENGTH
    assert call(one[1:], [])[0] == lib.KS_ERR_LENGTH
    assert call(one, [], flags=2)[0] == lib.KS_ERR_ARGUMENT
    assert call(one, [], set_id=9)[0] == lib.KS_ERR_SET


def test_an_exception_stops_the_scan(job):
    calls = []

    def stop(matches):
        calls.append(matches)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        peks.scan(job[0], job[1], stop)
    assert len(calls) == 1


def test_empty_batches(job, key_for):
    key = key_for("peks-1024")
    assert peks.search(key.trapdoors([]), job[1]) == []
    assert peks.search(job[0], key.public_key.encrypt([])) == []


def test_a_pipe_is_read_like_a_file(job):
    _, ciphertexts, folder, expected = job
    arguments, data = ("peks", "test", folder / "t", "/dev/stdin"), ciphertexts.to_bytes()
    result = keysieve(*arguments, input=data, text=False)
    assert result.stdout.decode() == "".join(f"{c} {t}\n" for c, t in expected)
    assert b"truncated" in keysieve(*arguments, input=data[:-1], text=False, status=2).stderr
    assert b"more bytes" in keysieve(*arguments, input=data + b"x", text=False, status=2).stderr


def peak_kilobytes(*arguments):
    """By way of a small parent: a child's peak starts from its parent's size."""
    script = (
        "import resource, subprocess, sys; assert subprocess.call(sys.argv[1:]) == 1;"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, COMMAND, *arguments]))


def test_memory_does_not_grow_with_the_file(key_for, tmp_path):
    key = key_for("peks-1024")
    (tmp_path / "t").write_bytes(key.trapdoors([b"absent"]).to_bytes())
    header, block = key.public_key.encrypt([]).to_bytes()[:24], os.urandom(1000 * SIZE)
    peaks = []
    for blocks in (6, 36):  # each is more than a scan maps at once
        count = (1000 * blocks).to_bytes(8, "little")
        (tmp_path / "c").write_bytes(header + count + block * blocks)
        peaks.append(peak_kilobytes("peks", "test", tmp_path / "t", tmp_path / "c", "--threads=1"))
    (tmp_path / "c").unlink()
    assert peaks[1] - peaks[0] < 4000  # the file grew by 98,000
