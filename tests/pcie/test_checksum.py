import random

import pytest

from _keysieve.spec.protocol import CRC_POLYNOMIAL
from support import internals

ffi, lib = internals("driver/crc32c.h", "driver/frame.h")


def bit_by_bit(data):
    state = 0xFFFFFFFF
    for byte in data:
        state ^= byte
        for _ in range(8):
            state = state >> 1 ^ CRC_POLYNOMIAL * (state & 1)
    return state ^ 0xFFFFFFFF


@pytest.mark.parametrize("length", [3071, 3072, 3073, 6144, 10_001])
def test_interleaved_stripes(length):
    assert bit_by_bit(b"123456789") == 0xE3069283
    data = random.Random(length).randbytes(5 + length)
    assert lib.ksi_crc32c(lib.ksi_crc32c(0, data, 5), data[5:], length) == bit_by_bit(data)


@pytest.mark.parametrize("length", [0, 31, 64, 5000])
@pytest.mark.parametrize("step", [64, 640, 1 << 20])
def test_a_frame_summed_as_it_is_sent(length, step):
    payload = ffi.new("uint8_t[]", random.Random(length).randbytes(length))
    frame = ffi.new("ksi_frame *", {"length": length, "payload": payload})
    encoded, sent = ffi.new("ksi_encoded_frame *"), b""
    lib.ksi_frame_begin(encoded, frame, 64)
    while (run := lib.ksi_frame_run_at(encoded, len(sent))).size:
        sent += ffi.buffer(run.data, min(run.size, step))[:]
        lib.ksi_frame_sum(encoded, len(sent), 64)
    assert sent[-64:] == bit_by_bit(sent[:64] + sent[128:-64]).to_bytes(64, "little")
