"""The failure-rate script, and that the noise it convolves is the noise the scheme has."""

import math
import random
import runpy

import numpy as np
import pytest

from _keysieve.spec.rlizard import SETS
from keysieve.rlizard import SecretKey
from rlizard.model import Model, multiply, split, unpack
from support import ROOT

script = runpy.run_path(str(ROOT / "host-lib/tools/rlizard_failure_rate.py"))
every_set = pytest.mark.parametrize("row", SETS, ids=lambda row: row.name)


def deviation(distribution):
    values = np.arange(len(distribution)) - len(distribution) // 2
    return math.sqrt(distribution @ values**2 - (distribution @ values) ** 2)


@every_set
def test_each_set_has_the_smallest_p2_that_stays_under_the_limit(row):
    rate = script["log2_failure_rate"]
    assert rate(row, row.p2_bits) < -128 < rate(row, row.p2_bits - 1)


def test_the_docs_give_the_rates_that_the_script_prints(capsys):
    script["main"]()
    docs = (ROOT / "docs/rlizard.md").read_text().splitlines()
    lines = capsys.readouterr().out.splitlines()[1:]
    assert len(lines) == len(SETS)
    for name, _, rate, _ in map(str.split, lines):
        assert any(f"`{name}`" in line and f"2^{rate}" in line for line in docs)


def test_the_tables_have_the_submissions_deviations():
    found = [deviation(script["table_noise"](row.noise)) for row in SETS[:4]]
    assert found == pytest.approx([1.062, 1.454, 2.000, 2.626], abs=0.001)


@every_set
def test_real_keys_and_ciphertexts_have_the_predicted_noise(row):
    rng, q, noise, errors = random.Random(row.id), 1 << row.q_bits, [], []
    for _ in range(40):
        key = SecretKey.generate(row.name, seed=rng.randbytes(32))
        s, public = unpack(bytes(key)[: 2 * row.s_weight], 16).tolist(), bytes(key.public_key)
        errors.append(unpack(public[32:], row.q_bits) - multiply(Model(row).expand(public[:32]), s))
        encrypted = key.public_key.encrypt(bytes(row.n // 8), seed=rng.randbytes(32))
        c1, c2 = split(encrypted, row.n * row.p_bits // 8)
        c1, c2 = (
            unpack(c, bits) << row.q_bits - bits
            for c, bits in ((c1, row.p_bits), (c2, row.p2_bits))
        )
        noise.append(c2 - multiply(c1, s))
    for seen, predicted in (
        (errors, script["table_noise"](row.noise)),
        (noise, script["decryption_noise"](row, row.p2_bits)),
    ):
        centred = (np.concatenate(seen) + q // 2) % q - q // 2
        assert centred.std() == pytest.approx(deviation(predicted), rel=0.03)
