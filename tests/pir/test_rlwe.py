"""The ring-LWE back end: its parameters, its samplers, packing, and prepared blocks."""

import math
import random
import subprocess
import sys

import cffi
import numpy
import pytest
import scipy.stats

from _keysieve.spec import peks
from _keysieve.spec import pir as spec
from keysieve import pir
from keysieve.device import Device
from keysieve.errors import KeysieveError
from support import BUILD, KERNELS, kernel_env
from support.messages import body_of, forged

KEY = pir.SecretKey.generate("rlwe")
N, Q, COINS, MAX_TERMS = spec.RLWE_N, spec.RLWE_Q, spec.RLWE_NOISE_COINS, spec.RLWE_MAX_TERMS


def test_the_ring_is_that_of_peks_and_the_noise_is_wide_enough():
    (ring,) = [row for row in peks.SETS if row.name == "peks-1024"]
    assert (ring.n, ring.q, ring.q_bits) == (N, Q, spec.RLWE_Q_BITS)
    assert math.sqrt(COINS / 2) >= 3.2


def primal_block_size(n, q, deviation):
    """The least BKZ block size that finds the secret, by the estimate that ML-KEM's authors use."""
    for size in range(300, 1000):
        delta = ((math.pi * size) ** (1 / size) * size / (2 * math.pi * math.e)) ** (
            0.5 / (size - 1)
        )
        d = numpy.arange(n + 2, 5 * n)  # the lattice's dimension: n + 1 + the samples used
        if any(deviation * math.sqrt(size) <= delta ** (2 * size - d) * q ** ((d - n - 1) / d)):
            return size
    return None


def test_the_parameters_are_at_least_as_strong_as_ml_kem_512():
    assert primal_block_size(512, 3329, math.sqrt(1.5)) == 406
    assert primal_block_size(N, Q, math.sqrt(COINS / 2)) == 458


def test_no_block_fails_with_a_chance_above_two_to_the_minus_64():
    """The bound of docs/pir.md, for the worst rows and every number of terms."""
    levels = 2**spec.RLWE_DIGIT_BITS
    margin = Q // (2 * levels) - 1
    worst = -math.inf
    for terms in range(1, MAX_TERMS + 1):
        variance = terms * N * (levels // 2) ** 2 * COINS / 2
        digits = spec.MAX_BLOCK_BYTES / max(terms - 1, 1) * 8 / spec.RLWE_DIGIT_BITS
        worst = max(worst, math.log2(2 * digits) - margin**2 / (2 * variance) / math.log(2))
    assert -64.5 < worst < -64


def draw(sampler, dtype):
    ffi = cffi.FFI()
    ffi.cdef(f"void {sampler}(void *out, const char *seed, uint64_t stream);")
    function = getattr(ffi.dlopen(str(BUILD / "test/libinternals.so")), sampler)
    values = numpy.zeros((500, N), dtype)
    for stream, row in enumerate(values):
        function(ffi.from_buffer(row), bytes(32), stream)
    return values.ravel()


def test_noise_is_the_centred_binomial():
    noise = draw("ksi_rlwe_noise", numpy.int32)
    counts = numpy.bincount(numpy.clip(noise, -12, 12) + 12)
    below = scipy.stats.binom.cdf(numpy.arange(-12, 12) + COINS, 2 * COINS, 0.5)
    expected = numpy.diff([0, *below, 1]) * len(noise)
    assert scipy.stats.chisquare(counts, expected).pvalue > 1e-3


def test_secrets_and_masks_are_uniform():
    values = draw("ksi_rlwe_uniform", numpy.uint32)
    assert values.max() < Q
    assert scipy.stats.kstest(values / Q, "uniform").pvalue > 1e-3


def test_a_selection_looks_uniform():
    packed = numpy.frombuffer(body_of(KEY.query(100, 5, seed=bytes(32)))[spec.TICKET.size :], "u1")
    values = packed.reshape(-1, 3) @ [1, 1 << 8, 1 << 16]
    assert scipy.stats.kstest(values / Q, "uniform").pvalue > 1e-9


def test_the_noisiest_block_decodes():
    rows = [b"\x88" * 512] * MAX_TERMS  # every digit is -8
    assert KEY.decode(pir.answer(rows, KEY.query(MAX_TERMS, 1234)), 1234) == rows[0]


@pytest.mark.parametrize(("k", "count"), [(3401, 3401), (20000, 19999), (10**6, 700), (10**6, 2)])
def test_rows_are_packed_beyond_the_noise_budget(k, count):
    rows = [b"row %d" % i for i in range(count)]
    prepared = pir.PreparedBlock(rows, k=k)
    for index in (0, count // 2, count - 1):
        query = KEY.query(k, index)
        assert len(query) < (MAX_TERMS + 1) * 3 * N
        assert prepared.answer(query) == (answer := pir.answer(rows, query))
        assert KEY.decode(answer, index) == rows[index]


PREPARED_EQUALS_PLAIN = """
import random
from keysieve import pir
key = pir.SecretKey.generate()
for count, width in [(1, 1), (7, 512), (3, 513), (40, 4 * 512), (5, 11 * 512 - 3), (3400, 600)]:
    rows = [random.randbytes(width) for _ in range(count)]
    query = key.query(count, count - 1)
    answer = pir.PreparedBlock(rows).answer(query)
    assert answer == pir.answer(rows, query) and key.decode(answer, count - 1) == rows[-1]
"""


@pytest.mark.parametrize("name", KERNELS)
def test_every_sweep_kernel_gives_the_plain_answer(name, monkeypatch):
    for variable, value in kernel_env(name).items():
        monkeypatch.setenv(variable, value)
    assert subprocess.run([sys.executable, "-c", PREPARED_EQUALS_PLAIN]).returncode == 0


def test_a_prepared_block_answers_only_its_own_queries():
    rows = [random.randbytes(3000) for _ in range(10)]
    with Device("cpu", 3) as device:
        prepared = pir.PreparedBlock(rows, first=20, device=device)
        assert KEY.decode(prepared.answer(KEY.query(10, 23), device=device), 23) == rows[3]
    for k, index in [(10, 3), (5, 23)]:
        with pytest.raises(KeysieveError, match="rows 20 to 29"):
            prepared.answer(KEY.query(k, index))
    query = KEY.query(10, 23)
    with pytest.raises(KeysieveError, match="malformed"):
        prepared.answer(forged(query, body_of(query)[:-3] + Q.to_bytes(3, "little")))
    with pytest.raises(KeysieveError, match="only rlwe"):
        prepared.answer(pir.SecretKey.generate("gm", 2048).query(10, 23))
