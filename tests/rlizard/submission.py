"""The known answers of RLizard's NIST submission, in the library's terms.

The submission hashes with TupleHash and samples r by rejection, so only its arithmetic
carries over.
"""

from typing import NamedTuple

import numpy as np

from _keysieve.spec.rlizard import SETS, TERM_NEGATIVE
from support import internals, shared

FILES = {
    "rlizard-1": "CATEGORY1",
    "rlizard-3a": "CATEGORY3_N1024",
    "rlizard-3b": "CATEGORY3_N2048",
    "rlizard-5": "CATEGORY5",
}
RATE = 136


class Record(NamedTuple):
    """Coefficients are plain residues, c2 is modulo p, and s is negated so that b = a s + e."""

    set: tuple
    a: list
    b: list
    s: list
    c1: list
    c2: list
    d: bytes


def tuple_hash(data):
    """TupleHash256 of one string, as long as that string (NIST SP 800-185)."""
    ffi, lib = internals("core/keccak.h")
    length = (8 * len(data)).to_bytes(2, "big")
    prefix = b"\x01\x88\x01\x48TupleHash\x01\x00".ljust(RATE, b"\0")
    padded = bytearray(prefix + b"\x02" + length + data + length + b"\x02\x04")
    padded += bytes(-len(padded) % RATE)
    padded[-1] ^= 0x80
    state, output = np.zeros(25, np.uint64), b""
    lanes = ffi.from_buffer("uint64_t[]", state)
    for block in np.frombuffer(padded, np.uint64).reshape(-1, RATE // 8):
        state[: RATE // 8] ^= block
        lib.ksi_keccak_permute(lanes)
    while len(output) < len(data):
        output += state.tobytes()[:RATE]
        lib.ksi_keccak_permute(lanes)
    return output[: len(data)]


def derive_r(parameters, delta):
    """The terms of the r that the submission encrypts delta with."""
    field_bits = parameters.n.bit_length() + 1
    terms, block = {}, delta
    while True:
        block = tuple_hash(block)
        for word in np.frombuffer(block, "<u8").tolist():
            for shift in range(0, 64 - field_bits + 1, field_bits):
                position, positive = (
                    (word >> shift) % parameters.n,
                    word >> shift + field_bits - 1 & 1,
                )
                terms.setdefault(position, position if positive else position | TERM_NEGATIVE)
                if len(terms) == parameters.r_weight:
                    return list(terms.values())


def _record(parameters, fields):
    public, secret, ciphertext = (bytes.fromhex(fields[name]) for name in ("pk", "sk", "ct"))
    a, b = (np.frombuffer(public, ">u2") >> 16 - parameters.q_bits).reshape(2, -1).tolist()
    body, d = ciphertext[: -parameters.secret_bytes], ciphertext[-parameters.secret_bytes :]
    words = np.frombuffer(body, "u1" if parameters.p_bits == 8 else ">u2")
    c1, c2 = (words >> 8 * words.itemsize - parameters.p_bits).reshape(2, -1).tolist()
    positions = np.frombuffer(secret, ">u2", parameters.s_weight).tolist()
    s = [p | TERM_NEGATIVE * (i < secret[-1]) for i, p in enumerate(positions)]
    return Record(parameters, a, b, s, c1, c2, d)


def records(set_name):
    parameters = next(row for row in SETS if row.name == set_name)
    text = shared(f"vectors/rlizard/rlizard_{FILES[set_name]}_stateless.rsp").read_text()
    blocks = (block.splitlines() for block in text.split("\n\n") if block.startswith("count"))
    return [_record(parameters, dict(line.split(" = ") for line in lines)) for lines in blocks]
