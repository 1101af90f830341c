"""Big polynomials against Python's integers and FLINT."""

import random

import cffi
import pytest

from ntru.model import ring_product
from specgen.cdef import declarations
from support import BUILD, ROOT

ffi = cffi.FFI()
ffi.cdef("typedef uint64_t mp_limb_t; typedef void *mpz_t;")
ffi.cdef(declarations([ROOT / "host-lib/src/ntru/bigpoly.h"], []))
lib = ffi.dlopen(str(BUILD / "test/libinternals.so"))


def big(coefficients, keep):
    limbs = max(abs(c) for c in coefficients).bit_length() // 64 + 1
    data = b"".join(c.to_bytes(8 * limbs, "little", signed=True) for c in coefficients)
    keep.append(ffi.from_buffer("mp_limb_t[]", data))
    return {"n": len(coefficients), "limbs": limbs, "data": keep[-1]}


def integers(poly):
    size = 8 * poly.limbs
    data = ffi.buffer(poly.data, poly.n * size)[:]
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    return [int.from_bytes(piece, "little", signed=True) for piece in pieces]


@pytest.mark.parametrize("n", [1, 2, 16])
def test_big_polynomials_at_the_edges_of_limbs(n):
    rng = random.Random(n)

    def draw():
        edge = 2 ** rng.choice([0, 28, 29, 30, 31, 32, 62, 63, 64, 127, 200])
        choices = [0, -1, -edge, edge - 1, rng.randrange(-edge, edge)]
        return rng.choices(rng.sample(choices, rng.randint(1, 5)), k=n)

    for _ in range(300):
        pool, keep = ffi.new("ksi_bigpoly_pool *"), []
        a, b, shift = draw(), draw(), rng.choice([1, 63, 64, 65, 128, 300])
        x, y = big(a, keep), big(b, keep)
        assert integers(lib.ksi_bigpoly_mul(pool, x, y)) == list(ring_product(a, b))
        assert integers(lib.ksi_bigpoly_sub(pool, x, y)) == [a[i] - b[i] for i in range(n)]
        assert integers(lib.ksi_bigpoly_adjoint(pool, x)) == [a[0], *(-c for c in a[:0:-1])]
        rounded = [(c + 2 ** (shift - 1)) >> shift for c in a]
        assert integers(lib.ksi_bigpoly_round(pool, x, shift)) == rounded
        lib.ksi_bigpoly_pool_free(pool)
