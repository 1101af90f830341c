"""What the tests of IBE and ESE share: the encodings of docs/peks.md in Python, and damage."""

import hashlib

import numpy as np
import pytest

from _keysieve.spec.peks import SETS as ROWS
from keysieve import KeysieveError
from keysieve._native import ffi, lib
from ntru.model import ring_product

SETS = {row.name: row for row in ROWS}
SEED = bytes(range(32))
HEADER = 32


def seed(number):
    return number.to_bytes(32, "little")


def pack(values, bits):
    columns = np.array(values, np.int64)[:, None] >> np.arange(bits) & 1
    return np.packbits(columns.astype(np.uint8), bitorder="little").tobytes()


def unpack(data, bits, signed=False):
    rows = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").reshape(-1, bits)
    values = rows.astype(np.int64) @ (1 << np.arange(bits))
    return values - (values >> (bits - 1) << bits) if signed else values


def product(a, b, q):
    return (ring_product(a, b) % q).astype(np.int64)


def public_size(row):
    return HEADER + row.n * row.q_bits // 8


def public_part(data, row, id_domain):
    """The key id and h of a key file, once they are seen to agree."""
    packed = data[HEADER : public_size(row)]
    key_id = hashlib.shake_256(id_domain + bytes([row.id]) + packed).digest(16)
    assert data[8:24] == key_id
    return key_id, unpack(packed, row.q_bits)


class Stream:
    def __init__(self, data):
        self._bytes = iter(hashlib.shake_256(data).digest(1 << 14))

    def read(self, size):
        return bytes(next(self._bytes) for _ in range(size))

    def ternary(self, count):
        digits = []
        while len(digits) < count:
            if (byte := next(self._bytes)) < 243:
                digits += [byte // 3**i % 3 - 1 for i in range(5)]
        return np.array(digits[:count])

    def uniform(self, row):
        words = np.frombuffer(bytes(self._bytes), "<u4") % (1 << row.q_bits)
        return words[words < row.q][: row.n].astype(np.int64)


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def import_status(c_type, function, data):
    """From the C function itself, which must leave no key after an error."""
    out = ffi.new(f"{c_type} **", ffi.cast(f"{c_type} *", 1))
    status = function(out, data, len(data))
    assert (out[0] != ffi.NULL) == (status == lib.KS_OK)
    getattr(lib, f"{c_type}_free")(out[0])
    return status


def check_damage_is_refused(key, stride):
    """Every bit of the header, every stride-th bit after it, and every kind of wrong length."""
    kind, data = type(key), key.to_bytes()

    def status(changed):
        return import_status(kind._c_type(), kind._function("import"), changed)

    assert status(data) == lib.KS_OK
    for bit in (*range(8 * HEADER), *range(8 * HEADER, 8 * len(data), stride), 8 * len(data) - 1):
        assert status(flipped(data, bit)) != lib.KS_OK, bit
    for size in (0, 3, HEADER - 1, HEADER, HEADER + 1, len(data) // 2, len(data) - 1):
        assert status(data[:size]) == lib.KS_ERR_TRUNCATED
    assert status(data + b"\0") == lib.KS_ERR_LENGTH
    assert kind._function("import")(ffi.NULL, data, len(data)) == lib.KS_ERR_ARGUMENT

    for changed, complaint in [
        (b"", "empty"),
        (b"not a key at all", "not a keysieve file"),
        (data[:-1], "truncated"),
        (data[:3] + b"\2" + data[4:], "version 2"),
        (data[:4] + b"P" + data[5:], "wrong kind of file: PEKS public key"),
        (data[:5] + b"\x09" + data[6:], "parameter set"),
        (flipped(data, 8 * 8), "damaged"),
    ]:
        with pytest.raises(KeysieveError, match=complaint):
            kind.from_bytes(changed)

    out = ffi.new("uint8_t[]", len(data) + 1)
    export = kind._function("export")
    assert export(key._handle, out, len(out)) == lib.KS_ERR_LENGTH
    assert export(key._handle, ffi.NULL, len(data)) == lib.KS_ERR_LENGTH
    assert export(ffi.NULL, out, len(data)) == lib.KS_ERR_ARGUMENT
    assert not any(out)
