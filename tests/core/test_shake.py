import hashlib
import random

import pytest

from support import KERNELS, kernels
from support.nist import shake_vectors


@pytest.fixture(params=KERNELS)
def c(request):
    with kernels(request.param, "core/keccak.h") as loaded:
        yield loaded


@pytest.mark.parametrize("kind", ["ShortMsg", "LongMsg", "VariableOut"])
@pytest.mark.parametrize("bits", [128, 256])
def test_nist_vectors(c, bits, kind):
    ffi, lib = c
    for message, expected in shake_vectors(bits, kind):
        out = ffi.new("uint8_t[]", len(expected))
        getattr(lib, f"ksi_shake{bits}")(out, len(expected), message, len(message))
        assert bytes(out) == expected


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 8])
def test_sponges_side_by_side_then_alone(c, count):
    ffi, lib = c
    rng = random.Random(count)
    for size in [0, 1, 135, 136, 137, 272, 1000]:
        shakes = ffi.new("ksi_shake[]", count)
        heads = [ffi.new("uint8_t[]", rng.randbytes(size)) for _ in range(count)]
        tails = [rng.randbytes(rng.randrange(300)) for _ in range(count)]
        outs = [ffi.new("uint8_t[]", size + 200) for _ in range(count)]
        for s in range(count):
            lib.ksi_shake256_init(shakes + s)
        lib.ksi_shake_absorb_many(shakes, count, heads, size)
        for s, tail in enumerate(tails):
            lib.ksi_shake_absorb(shakes + s, tail, len(tail))
        lib.ksi_shake_squeeze_many(shakes, count, outs, size)
        for s, (head, tail, out) in enumerate(zip(heads, tails, outs, strict=True)):
            lib.ksi_shake_squeeze(shakes + s, out + size, 200)
            assert bytes(out) == hashlib.shake_256(bytes(head)[:size] + tail).digest(size + 200)
