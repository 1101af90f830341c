import random

import flint
import pytest

from _keysieve.spec.peks import SETS
from support import KERNELS, internals, kernels

RINGS = [(row.n, row.q) for row in SETS] + [(32, 257), (512, 12289), (64, 268432897)]
RINGS += [(128, 268432897), (4096, 268369921)]  # the largest moduli, where lazy sums are tightest
RINGS += [
    (1024, 104755201),
    (1024, 104759297),
]  # either side of 2^32 / 41, up to which no stage folds


@pytest.fixture(params=KERNELS)
def c(request):
    with kernels(request.param, "ring/ntt.h") as loaded:
        yield loaded


def polynomials(n, q):
    rng = random.Random(n ^ q)
    yield [rng.randrange(q) for _ in range(n)]
    yield [q - 1] * n
    yield [rng.choice([0, q - 1]) for _ in range(n)]


@pytest.mark.parametrize(("n", "q"), RINGS)
def test_transform_evaluates_at_odd_powers_in_bit_reversed_order(c, n, q):
    ffi, lib = c
    ntt = lib.ksi_ntt_shared(n, q)
    assert pow(ntt.psi, n, q) == q - 1
    reversed_bits = (int(f"{i:0{n.bit_length() - 1}b}"[::-1], 2) for i in range(n))
    points = [pow(ntt.psi, 2 * i + 1, q) for i in reversed_bits]
    for values in polynomials(n, q):
        a = ffi.new("uint32_t[]", values)
        lib.ksi_ntt_forward(ntt, a)
        polynomial = flint.nmod_poly(values, q)
        assert list(a) == [int(polynomial(x)) for x in points]
        lib.ksi_ntt_inverse(ntt, a)
        assert list(a) == values


@pytest.mark.parametrize(("n", "q"), RINGS)
def test_pointwise_products(c, n, q):
    ffi, lib = c
    ntt = lib.ksi_ntt_shared(n, q)
    for a in polynomials(n, q):
        b, out = a[::-1], ffi.new("uint32_t[]", n)
        lib.ksi_ntt_multiply(ntt, out, a, b)
        assert list(out) == [x * y % q for x, y in zip(a, b, strict=True)]
        lib.ksi_ntt_multiply_add(ntt, out, a, a)
        assert list(out) == [x * (x + y) % q for x, y in zip(a, b, strict=True)]


@pytest.mark.parametrize("row", SETS, ids=lambda row: row.name)
def test_the_listed_root_is_the_one_that_the_library_derives(row):
    _, lib = internals("ring/ntt.h")
    assert lib.ksi_ntt_shared(row.n, row.q).psi == row.psi
    assert (row.n, row.q_bits) == (1 << row.log_n, row.q.bit_length())


@pytest.mark.parametrize(
    ("n", "q"), [(16, 257), (96, 769), (1024, 7681), (32, 321), (1024, 2013265921), (32, 193)]
)
def test_unusable_rings_are_refused(n, q):
    ffi, lib = internals("ring/ntt.h")
    assert lib.ksi_ntt_new(ffi.new("ksi_ntt **"), n, q) == lib.KS_ERR_ARGUMENT
