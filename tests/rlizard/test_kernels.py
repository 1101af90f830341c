"""The sampler, the products and the packing against the model, on every kernel."""

import collections
import itertools
import random

import numpy as np
import pytest
from scipy.stats import chisquare

from _keysieve.spec.rlizard import SETS, TERM_NEGATIVE
from rlizard import model
from support import KERNELS, kernels

every_set = pytest.mark.parametrize("row", SETS, ids=lambda row: row.name)


@pytest.fixture(params=KERNELS)
def native(request):
    with kernels(request.param, "rlizard/kernels.h") as pair:
        yield pair


def sample(native, n, data):
    ffi, lib = native
    terms = ffi.new("uint16_t[]", len(data) // 4)
    lib.ksi_rlizard_sample(n, len(terms), data, terms)
    return list(terms)


@every_set
def test_the_sampler_has_full_weight_however_its_draws_collide(native, row):
    rng = random.Random(row.id)
    for weight in (row.s_weight, row.r_weight):
        crowded = [
            b"".join(rng.choices(words, k=weight))
            for words in itertools.combinations(
                [bytes(4), b"\xff" * 4, b"\x01\0\xc0\xff", b"\0\0\0\xfe", b"\0\0\0\x80"], 2
            )
        ]
        for data in [bytes(4 * weight), *crowded, *(rng.randbytes(4 * weight) for _ in range(50))]:
            terms = sample(native, row.n, data)
            assert terms == model.sample(row.n, data)
            assert len({term % TERM_NEGATIVE for term in terms} & set(range(row.n))) == weight


def test_the_sampler_is_uniform_over_supports_and_signs(native):
    rng = random.Random(1)
    counts = collections.Counter(
        frozenset(sample(native, 6, rng.randbytes(12))) for _ in range(16000)
    )
    assert len(counts) == 20 * 8
    assert chisquare(list(counts.values())).pvalue > 0.001


@every_set
def test_products_are_exact_at_the_extremes(native, row):
    ffi, lib = native
    rng = random.Random(row.id)
    ring = lib.ksi_rlizard_ring(row.n)
    denses = [np.full(row.n, 4095), np.array(rng.choices(range(4096), k=row.n))]
    runs = [
        range(start, start + row.r_weight) for start in (0, TERM_NEGATIVE + row.n - row.r_weight)
    ]
    ternaries = [*map(list, runs), model.sample(row.n, rng.randbytes(4 * row.r_weight))]
    x, y = ffi.new("ksi_rlizard_factor *"), ffi.new("ksi_rlizard_factor *")
    product = ffi.new("uint16_t[]", row.n)
    for dense, terms in itertools.product(denses, ternaries):
        lib.ksi_rlizard_dense_factor(ring, x, dense.tolist())
        lib.ksi_rlizard_ternary_factor(ring, y, terms, len(terms))
        lib.ksi_rlizard_multiply(ring, product, x, y)
        assert list(product) == (model.multiply(dense, terms) % 65536).tolist()


@pytest.mark.parametrize("bits", range(1, 13))
def test_packing_drops_high_bits_and_stays_in_its_buffer(native, bits):
    ffi, lib = native
    values = random.Random(bits).choices(range(65536), k=2048)
    expected = model.pack(values, bits)
    packed = ffi.new("uint8_t[]", b"\xa5" * (len(expected) + 32))
    lib.ksi_rlizard_kernels_here().pack(packed, values, len(values), bits)
    assert bytes(packed) == expected + b"\xa5" * 32 + b"\0"
    unpacked = ffi.new("uint16_t[]", len(values))
    lib.ksi_rlizard_kernels_here().unpack(unpacked, packed, len(values), bits)
    assert list(unpacked) == [value % (1 << bits) for value in values]
