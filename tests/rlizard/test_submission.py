"""The library's arithmetic gives the ciphertexts that the submitters' code gave."""

import hashlib

import numpy as np
import pytest

from rlizard import submission
from rlizard.model import pack
from support import KERNELS, kernels


def confirmation(delta, size):
    words = np.frombuffer(hashlib.sha512(delta[:size]).digest()[:size], "<u8")
    return words.byteswap().tobytes()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("set_name", submission.FILES)
def test_every_record_decrypts_and_encrypts_to_the_same_bytes(set_name, kernel):
    records = submission.records(set_name)
    assert len(records) == 10
    with kernels(kernel, "rlizard/rlizard.h") as (ffi, lib):
        for record in records:
            row = record.set
            wide = ffi.new("ksi_rlizard_set *", lib.ksi_rlizard_set_of(row.id)[0])
            wide.p2_bits = row.p_bits
            ring = lib.ksi_rlizard_ring(row.n)
            expected = pack(record.c1 + record.c2, row.p_bits)

            s, delta = ffi.new("ksi_rlizard_factor *"), ffi.new("uint8_t[]", row.n // 8)
            lib.ksi_rlizard_ternary_factor(ring, s, record.s, len(record.s))
            lib.ksi_rlizard_decrypt(wide, ring, s, expected, delta)
            assert confirmation(bytes(delta), row.secret_bytes) == record.d

            key = ffi.new("ksi_rlizard_public *", {"set": wide, "a": record.a, "b": record.b})
            encryptor = ffi.new("ksi_rlizard_encryptor *")
            assert lib.ksi_rlizard_prepare(encryptor, key) == lib.KS_OK
            actual = ffi.new("uint8_t[]", len(expected))
            lib.ksi_rlizard_encrypt(
                encryptor, delta, submission.derive_r(row, bytes(delta)), actual
            )
            assert bytes(actual) == expected
