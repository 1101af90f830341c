"""Key generation against exact arithmetic in FLINT, and what loading a key refuses."""

import hashlib
import json

import numpy as np
import pytest

from ntru.harness import SETS, Key, committed, decode_status, ffi, lib
from ntru.model import ring_product
from support import keysieve


def values(a):
    """At the n roots of x^n + 1."""
    return np.fft.fft(a * np.exp(1j * np.pi * np.arange(len(a)) / len(a)))


def check_key(key):
    f, g, big_f, big_g = key.basis
    assert list(ring_product(f, big_g) - ring_product(g, big_f)) == [key.q] + [0] * (key.n - 1)
    assert not ((ring_product(key.h, f) - g) % key.q).any()
    assert 0 <= key.h.min() <= key.h.max() < key.q

    weights = abs(values(f)) ** 2 + abs(values(g)) ** 2
    assert f @ f + g @ g <= 1.17**2 * key.q
    assert np.mean(key.q**2 / weights) <= 1.17**2 * key.q

    inner = values(big_f) * values(f).conj() + values(big_g) * values(g).conj()
    assert abs(np.fft.ifft(inner / weights)).max() <= 0.5 + 1e-9, "(F, G) is not reduced"


@pytest.mark.parametrize("name", SETS)
def test_a_seed_gives_the_committed_key(name):
    key = Key(name, bytes(range(32)))
    check_key(key)
    assert key.encoded == committed(name)
    assert (Key(name).h == key.h).all()


@pytest.mark.parametrize("count", [2, pytest.param(100, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", SETS)
def test_every_seed_gives_its_own_good_key(name, count):
    keys = [Key(name, i.to_bytes(32, "little")) for i in range(count)]
    for key in keys:
        check_key(key)
    assert len({key.seed for key in keys}) == len({key.h.tobytes() for key in keys}) == count


def seal(name, basis, seed):
    body = np.array(basis, "<i2").tobytes() + seed
    return body + hashlib.shake_256(b"KSV1NTCK" + bytes([SETS[name]]) + body).digest(16)


def test_damage_anywhere_is_refused():
    good = committed("peks-1024")
    for offset in (0, 2048, 4096, 8191, 8192, 8223, 8224, 8239):
        bad = bytearray(good)
        bad[offset] ^= 1
        assert decode_status("peks-1024", bytes(bad)) == lib.KS_ERR_CHECKSUM
    for bad in (b"", good[:-1], good + b"\0"):
        assert decode_status("peks-1024", bad) == lib.KS_ERR_LENGTH
    assert decode_status("paper-1024", good) == lib.KS_ERR_CHECKSUM


@pytest.mark.parametrize("name", SETS)
def test_a_checksum_does_not_excuse_a_bad_basis(name):
    key = Key(name)
    f, g, big_f, big_g = key.basis
    assert decode_status(name, seal(name, key.basis, key.seed)) == lib.KS_OK

    bad = [
        np.zeros_like(key.basis),
        np.full_like(key.basis, -32768),
        [f, g, -big_f, -big_g],
        [big_f, big_g, -f, -g],  # solves the equation, but its first row is long
    ]
    for row in range(4):
        bad.append(key.basis.copy())
        bad[-1][row, 7 * row] += 1
    for basis in bad:
        assert decode_status(name, seal(name, basis, key.seed)) == lib.KS_ERR_BAD_KEY


def test_a_short_first_row_does_not_excuse_a_long_second():
    key = Key("paper-512")
    basis = ffi.new("ksi_ntru_basis *", {"n": key.n, "q": key.q})
    rng = np.random.default_rng(1)
    while True:
        basis.f, basis.g = np.rint(rng.normal(0, 90, (2, key.n))).astype(int).tolist()
        if lib.ksi_ntru_solve(basis) == lib.KS_OK:
            break
    f, g, big_f, big_g = rows = [list(p)[: key.n] for p in (basis.f, basis.g, basis.F, basis.G)]
    assert (ring_product(f, big_g) - ring_product(g, big_f))[0] == key.q
    assert np.dot(f, f) + np.dot(g, g) < 1.17**2 * key.q
    assert not lib.ksi_sampler_is_short(basis)
    assert decode_status("paper-512", seal("paper-512", rows, key.seed)) == lib.KS_ERR_BAD_KEY


def test_resultants_with_a_common_factor_have_no_solution():
    basis = ffi.new("ksi_ntru_basis *", {"n": 4, "q": 12289, "f": [5, 1, 2], "g": [3, -7, 0, 2]})
    assert lib.ksi_ntru_solve(basis) == lib.KS_ERR_BAD_KEY


def test_a_zero_divisor_has_no_public_key():
    ntt = lib.ksi_ntt_shared(64, 12289)
    basis = ffi.new("ksi_ntru_basis *", {"n": 64, "q": 12289, "f": [-ntt.psi, 1], "g": [1]})
    h = ffi.new("uint32_t[]", 64)
    assert not lib.ksi_ntru_quotient(ntt, h, basis)
    basis.f[0] = 1
    assert lib.ksi_ntru_quotient(ntt, h, basis)


def test_the_benchmark_runs():
    output = keysieve("bench", "trapdoor", "--keys", 1, "--words", 2, "--json").stdout
    (table,) = json.loads(output)["tables"]
    assert [row["set"] for row in table["rows"] if row["trapdoor_us"] > 0] == list(SETS)
