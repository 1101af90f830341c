"""NTRU-PEKS as docs/peks.md defines it, written plainly, sharing no code with the library."""

import hashlib
import itertools

import numpy as np


def shake(*parts, size):
    return hashlib.shake_256(b"".join(parts)).digest(size)


def pack(values, bits):
    planes = np.asarray(values, np.int64)[:, None] >> np.arange(bits) & 1
    return np.packbits(planes.astype(np.uint8), bitorder="little").tobytes()


def unpack(data, bits, signed=False):
    planes = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").reshape(-1, bits)
    values = planes.astype(np.int64) @ (1 << np.arange(bits))
    return values - (values >> bits - 1 << bits) if signed else values


def multiply(a, b):
    """In Z[x] / (x^n + 1). No sum here passes 63 bits."""
    full = np.append(np.convolve(a, b), 0)
    return full[: len(a)] - full[len(a) :]


def compress(x, bits, q):
    return ((x << bits) + q // 2) // q % (1 << bits)


def key_id(row, packed_h):
    return shake(b"KSV1PKID", bytes([row.id]), packed_h, size=16)


def h1(row, key, word):
    words = np.frombuffer(shake(b"KSV1PEH1", key, word, size=16 * row.n), "<u4").astype(np.int64)
    values = words % (1 << row.q_bits)
    return values[values < row.q][: row.n]


def ternary(stream, count):
    accepted = list(itertools.islice((byte for byte in stream if byte < 243), -(-count // 5)))
    return np.array([byte // 3**i % 3 - 1 for byte in accepted for i in range(5)][:count])


def encrypt(row, packed_h, seed, index, word):
    """The ciphertext, and k."""
    key = key_id(row, packed_h)
    coins = shake(b"KSV1PECO", seed, key, index.to_bytes(8, "little"), word, size=32)
    stream = iter(shake(b"KSV1PENO", coins, size=2 * row.n))
    k = unpack(bytes(itertools.islice(stream, row.b_count // 8)), 1)
    if row.probes:
        k[::16] = 0
    r, e1, e2 = (ternary(stream, count) for count in (row.n, row.n, row.b_count))
    a = (multiply(r, unpack(packed_h, row.q_bits)) + e1) % row.q
    b = (multiply(r, h1(row, key, word))[:: row.n // row.b_count] + e2 + row.q // 2 * k) % row.q
    packed_a = pack(compress(a, row.a_bits, row.q), row.a_bits)
    packed_b = pack(compress(b, row.b_bits, row.q), row.b_bits)
    return packed_a + packed_b + shake(b"KSV1PEH2", pack(k, 1), packed_b, size=32), pack(k, 1)


def probe_products(row, trapdoor, a):
    """Row c holds the 16 dot products of the coefficients a[c], modulo 2^24."""
    t = unpack(trapdoor, row.t_bits, signed=True)
    shifts = np.arange(0, row.n, row.n // row.probes) - np.arange(row.n)[:, None]
    return a @ (t[shifts] * np.where(shifts < 0, -1, 1)) % 2**24


def differences(row, trapdoor, ciphertexts):
    """Row c holds the sieve's 16 values d_p for ciphertext c."""
    stored = np.frombuffer(ciphertexts, np.uint8).reshape(-1, 3 * row.n + row.b_count + 32)
    stored = stored.astype(np.int64)
    a = stored[:, : 3 * row.n].reshape(-1, row.n, 3) @ (1 << np.array([0, 8, 16]))
    b = stored[:, 3 * row.n : 3 * row.n + row.b_count : 16]
    return ((b << 16) - probe_products(row, trapdoor, a) + 2**23) % 2**24 - 2**23
