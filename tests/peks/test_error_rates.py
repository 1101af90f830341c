"""The noise of a probe, and the rates that follow from it, against the figures of docs/peks.md."""

import math

import numpy as np
import pytest

from _keysieve.spec.peks import SETS
from keysieve import peks
from keysieve.device import Device
from peks import model

ROWS = {row.name: row for row in SETS if row.probes}
PASS_RATE = {"peks-1024": 0.297, "peks-2048": 0.422}
PROBES_PER_TEST = {"peks-1024": 1.42, "peks-2048": 1.73}
REACH_CONFIRM = {"peks-1024": 4e-9, "peks-2048": 1e-6}
TOLERANCE = 0.03  # over 5 standard errors of a deviation taken from 16,000 probes

pytestmark = pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)


def expected_deviation(row):
    """d_p is r s + e2 - e1 t, with A's rounding times t and B's rounding."""
    return math.sqrt(row.n * row.sigma**2 * (2 / 3 + 2 / 3 + 1 / 12) + 2**32 / 12)


def honest_noise(key, row, damage=lambda data: data):
    words = [b"%d" % i for i in range(20)]
    batches = [
        (key.trapdoors([w]), key.public_key.encrypt([w] * 50, seed=bytes(32))) for w in words
    ]
    return np.array([model.differences(row, t.data, damage(c.data)) for t, c in batches])


def noise_is_as_designed(noise, row):
    deviation = expected_deviation(row)
    centred = abs(noise.mean()) < 0.04 * deviation
    return centred and abs(noise.std() / deviation - 1) < TOLERANCE


def misses(key, count, damage=lambda data: data):
    """Of `count` honest matches, with a new word, and so a new trapdoor, for every 1,000."""
    device, missed = Device("cpu"), 0
    for i in range(count // 1000):
        word = b"%d" % i
        made = key.public_key.encrypt([word] * 1000, seed=bytes(32), device=device)
        ciphertexts = peks.Ciphertexts(made.set_name, made.key_id, damage(made.data))
        missed += 1000 - len(peks.search(key.trapdoors([word]), ciphertexts, device=device))
    return missed


def test_probe_noise(key_for, row):
    assert noise_is_as_designed(honest_noise(key_for(row.name), row), row)


def test_the_noise_check_sees_one_bit_of_a_lost(key_for, row):
    def coarsen(data):
        stored = np.frombuffer(data, np.uint8).reshape(50, -1).copy()
        stored[:, : 3 * row.n : 3] &= 0xFE
        return stored.tobytes()

    assert not noise_is_as_designed(honest_noise(key_for(row.name), row, coarsen), row)


def test_the_bound_leaves_the_stated_margin(row):
    """A sub-Gaussian tail for each of 16 probes, with the measured deviation."""
    margin = row.bound / expected_deviation(row)
    assert math.log2(2 * row.probes) - margin**2 / 2 / math.log(2) < -61


def test_wrong_keywords_pass_at_the_stated_rate(key_for, row):
    key = key_for(row.name)
    trapdoors = key.trapdoors([b"absent %d" % i for i in range(100)])
    ciphertexts = key.public_key.encrypt([b"%d" % i for i in range(4000)], seed=bytes(32))
    found = []
    stats = peks.scan(trapdoors, ciphertexts, found.extend)
    rate = 1 - stats.tests / stats.probes  # the number of probes is geometric
    assert rate == pytest.approx(PASS_RATE[row.name], abs=0.003)
    assert stats.probes / stats.tests == pytest.approx(PROBES_PER_TEST[row.name], abs=0.01)
    assert rate**row.probes == pytest.approx(REACH_CONFIRM[row.name], rel=0.2)
    assert stats.confirms < 6
    assert found == []


@pytest.mark.parametrize("count", [20_000, pytest.param(10**7, marks=pytest.mark.soak)])
def test_no_honest_match_is_missed(key_for, row, count):
    assert misses(key_for(row.name), count) == 0


def test_one_miss_would_be_counted(key_for, row):
    assert misses(key_for(row.name), 1000, lambda data: data[:-1] + bytes([data[-1] ^ 1])) == 1
