import random

import pytest

from support import KERNELS, kernels


@pytest.fixture(params=KERNELS[:2])
def c(request):
    with kernels(request.param, "core/bytes.h") as loaded:
        yield loaded


@pytest.mark.parametrize("bits", range(1, 33))
def test_packing_is_least_significant_bit_first(c, bits):
    ffi, lib = c
    rng = random.Random(bits)
    for count in [1, 2, 7, 8, 9, 64, 101, 256]:
        values = [rng.randrange(-(1 << bits - 1), 1 << bits - 1) for _ in range(count)]
        low = [value % (1 << bits) for value in values]
        size = (count * bits + 7) // 8
        expected = sum(v << i * bits for i, v in enumerate(low)).to_bytes(size, "little")

        packed = ffi.new("uint8_t[]", b"\xee" * (size + 8))
        lib.ksi_pack(packed, [value % (1 << 32) for value in values], count, bits)
        assert bytes(packed)[: size + 8] == expected + b"\xee" * 8
        unsigned, signed = ffi.new("uint32_t[]", count), ffi.new("int32_t[]", count)
        lib.ksi_unpack(unsigned, expected, count, bits)
        lib.ksi_unpack_signed(signed, expected, count, bits)
        assert (list(unsigned), list(signed)) == (low, values)
