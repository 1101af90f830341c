"""Every kernel's survivors and probe count against the model, on inputs made to go deep."""

import numpy as np
import pytest

from _keysieve.spec.peks import SETS
from peks import model
from support import KERNELS, kernels


def trapdoors_of(rng, row, count):
    t = rng.integers(-32767, 32768, (count, row.n))
    t[1::7] = rng.choice([-32767, 32767], t[1::7].shape)
    t[4::9, rng.integers(row.n)] = -32768
    t[8::20] = -32768
    return t


def ciphertext_passing(rng, row, trapdoor, depth):
    """Passes `depth` probes, each as near to the bound as B allows, and just fails the rest."""
    extremes = [0, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFF, 0x800000, 0xFFFFFF]
    a = rng.choice(extremes, row.n) if rng.random() < 0.3 else rng.integers(0, 2**24, row.n)
    products = model.probe_products(row, trapdoor, a)
    outside = np.arange(row.probes) >= depth
    above, below = (
        ((products + row.bound) >> 16) + outside,
        -((row.bound - products) >> 16) - outside,
    )
    b = rng.integers(0, 256, row.b_count)
    b[::16] = np.where(rng.random(row.probes) < 0.5, above, below)
    return model.pack(a, 24) + model.pack(b, 8) + bytes(32)


def run_kernel(kernel, row, t, first, ciphertexts, prefetch=None):
    with kernels(kernel, "peks/sieve.h") as (ffi, lib):
        sieve = ffi.new("ksi_sieve *")
        assert lib.ksi_sieve_init(sieve, lib.ksi_peks_params_of(row.id), len(t)) == lib.KS_OK
        if prefetch:
            sieve.prefetch = getattr(lib, f"KSI_PREFETCH_{prefetch}")
        for i, values in enumerate(t):
            lib.ksi_sieve_set(sieve, i, values.tolist())
        data = ffi.from_buffer("uint8_t[]", b"".join(ciphertexts))
        survivors = ffi.new("uint8_t[]", len(t) - first)
        job = (data, len(ciphertexts), data + len(data), first, len(survivors), survivors)
        probes = lib.ksi_sieve_run(sieve, ffi.new("ksi_sieve_job *", job))
        lib.ksi_sieve_clear(sieve)
        return list(survivors), probes


def run_model(row, packed, ciphertexts):
    passed = [abs(model.differences(row, t, b"".join(ciphertexts))) <= row.bound for t in packed]
    depths = np.cumprod(passed, axis=2).sum(axis=2)
    survivors = (depths == row.probes) @ (1 << np.arange(len(ciphertexts)))
    return list(survivors), np.minimum(depths + 1, row.probes).sum()


pytestmark = [
    pytest.mark.parametrize("row", [row for row in SETS if row.probes], ids=lambda row: row.name),
    pytest.mark.parametrize("kernel", KERNELS),
]


@pytest.mark.parametrize(("first", "count"), [(0, 1), (4, 1), (0, 2), (1, 3), (3, 21), (5, 7)])
def test_kernels_follow_the_definition(kernel, row, first, count):
    rng = np.random.default_rng(count)
    t = trapdoors_of(rng, row, first + count)
    packed = [model.pack(values, 16) for values in t[first:]]
    depths = iter(np.resize([16, 15, *range(17)], 36))
    for size in range(1, 9):
        aims = rng.integers(0, count, size)
        ciphertexts = [ciphertext_passing(rng, row, packed[i], next(depths)) for i in aims]
        assert run_kernel(kernel, row, t, first, ciphertexts) == run_model(row, packed, ciphertexts)


@pytest.mark.parametrize("prefetch", ["DENSE", "SPARSE", "STAGED"])
@pytest.mark.parametrize("count", [1, 2])
def test_other_processors_prefetching_changes_no_result(kernel, row, count, prefetch):
    rng = np.random.default_rng(count)
    t = trapdoors_of(rng, row, count)
    packed = [model.pack(values, 16) for values in t]
    ciphertexts = [ciphertext_passing(rng, row, packed[0], depth) for depth in range(2, 17, 2)]
    expected = run_model(row, packed, ciphertexts)
    assert run_kernel(kernel, row, t, 0, ciphertexts, prefetch) == expected


def test_every_pair_of_the_largest_job_survives(kernel, row):
    t = np.random.default_rng(0).integers(-9999, 9999, (128, row.n))
    zeros = bytes(3 * row.n + row.b_count + 32)
    assert run_kernel(kernel, row, t, 0, [zeros] * 8) == ([255] * 128, 128 * 8 * 16)


@pytest.mark.parametrize("count", [1, 2])
def test_the_bound_itself_passes(kernel, row, count):
    t = np.zeros((count, row.n), int)
    t[:, 0] = 1
    ciphertexts = []
    for d in (row.bound, row.bound + 1, -row.bound, -row.bound - 1):
        ciphertexts.append(model.pack([-d] * row.n, 24) + bytes(row.b_count + 32))
    assert run_kernel(kernel, row, t, 0, ciphertexts) == ([0b0101] * count, 34 * count)


def test_the_most_negative_bytes_do_not_saturate(kernel, row):
    """A's high byte meets t's low byte, and AVX2 adds such products in 16 bits."""
    rng = np.random.default_rng(0)
    t = rng.choice([0x7F, 0x80, 0x81, 0xFF], (2, row.n))
    packed = [model.pack(values, 16) for values in t]
    ciphertexts = []
    for i in range(8):
        a = rng.choice([0x7F0000, 0x800000, 0xFF0000], row.n)
        b = np.repeat(model.probe_products(row, packed[i % 2], a) >> 16, 16)
        ciphertexts.append(model.pack(a, 24) + model.pack(b, 8) + bytes(32))
    expected = run_model(row, packed, ciphertexts)
    assert expected[0] == [0x55, 0xAA]
    assert run_kernel(kernel, row, t, 0, ciphertexts) == expected
