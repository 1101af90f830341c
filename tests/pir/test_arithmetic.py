"""The constant-time big-number code against Python's integers, gmpy2 and python-paillier."""

import functools
import math
import random

import cffi
import gmpy2
import phe
import pytest

from keysieve import pir
from keysieve.errors import KeysieveError
from support import BUILD

ffi = cffi.FFI()
ffi.cdef("""
    void ksi_residues_init(void *ring, const void *m, long limbs, int digits);
    void ksi_residue_add(const void *ring, void *out, const void *x, const void *y);
    void ksi_residue_multiply(const void *ring, void *out, const void *x, const void *y);
    void ksi_residue_import(const void *ring, void *out, const void *integer, size_t size);
    void ksi_residue_digits(const void *ring, void *out, const void *x);
    void ksi_residue_join(const void *ring, void *integer, const void *digits);
    void ksi_residue_power(const void *ring, void *out, const void *x, const void *e, size_t size);
    int ksi_jacobi(const void *x, const void *odd, long limbs);
""")
lib = ffi.dlopen(str(BUILD / "test/libinternals.so"))


def limbs_of(value=0):
    return ffi.new("uint64_t[1024]", [value >> 64 * i & 2**64 - 1 for i in range(200)])


def patterned(rng, bits):
    """Long runs of ones and zeros, which is where carries go wrong."""
    edges = [1 << rng.randrange(bits + 1) for _ in range(rng.randint(0, 4))]
    start = rng.choice([0, -1, rng.getrandbits(bits)])
    return (start + sum(edge * rng.choice([1, -1]) for edge in edges)) % 2**bits


class Ring:
    def __init__(self, m, limbs, digits):
        self.ring, self.size = limbs_of(), 8 * limbs * digits
        lib.ksi_residues_init(self.ring, limbs_of(m), limbs, digits)

    def apply(self, name, *arguments):
        out = limbs_of()
        getattr(lib, f"ksi_residue_{name}")(self.ring, out, *arguments)
        return out

    def enter(self, value):
        return self.apply("import", limbs_of(value), (value.bit_length() + 7) // 8)

    def leave(self, residue):
        integer = self.apply("join", self.apply("digits", residue))
        return int.from_bytes(ffi.buffer(integer, self.size), "little")


@pytest.mark.parametrize("digits", [1, 2])
@pytest.mark.parametrize("limbs", [1, 2, 16, 24, 48])
def test_residues_agree_with_integers(limbs, digits):
    rng, bits = random.Random(limbs), 64 * limbs
    for _ in range(40):
        m = patterned(rng, bits) | 1 | 1 << bits - 1
        ring, modulus = Ring(m, limbs, digits), m**digits
        x, y = (rng.choice([patterned(rng, 3 * bits), modulus - 1, m, m - 1]) for _ in "xy")
        exponent = patterned(rng, 24)
        a, b = ring.enter(x), ring.enter(y)
        assert ring.leave(a) == x % modulus
        assert ring.leave(ring.apply("add", a, b)) == (x + y) % modulus
        assert ring.leave(ring.apply("multiply", a, b)) == x * y % modulus
        assert ring.leave(ring.apply("multiply", a, a)) == x * x % modulus
        power = ring.apply("power", a, limbs_of(exponent), 3)
        assert ring.leave(power) == gmpy2.powmod(x, exponent, modulus)


@pytest.mark.parametrize("limbs", [1, 2, 3, 16, 24])
def test_jacobi_symbol_agrees_with_gmp(limbs):
    rng, bits = random.Random(limbs), 64 * limbs
    seen = set()
    for _ in range(1500):
        odd = patterned(rng, bits) | 1
        nearby = (odd + (rng.randint(-9, 9) << rng.randrange(bits))) % 2**bits  # fools a comparison
        x = rng.choice([patterned(rng, bits), nearby, odd >> rng.randrange(bits)])
        seen.add(expected := gmpy2.jacobi(x, odd))
        assert lib.ksi_jacobi(limbs_of(x), limbs_of(odd), limbs) == expected, (x, odd)
    assert seen == {-1, 0, 1}


@functools.cache
def paillier(bits):
    return pir.Paillier(pir.SecretKey.generate("paillier", bits))


@pytest.mark.parametrize("bits", [2048, 3072])
def test_modulus_is_a_blum_integer_of_full_length(bits):
    p, q = paillier(bits).primes()
    assert gmpy2.is_prime(p) and gmpy2.is_prime(q)
    assert p % 4 == q % 4 == 3
    assert p * q == paillier(bits).n and (p * q).bit_length() == bits
    assert math.gcd(p * q, (p - 1) * (q - 1)) == 1


@pytest.mark.parametrize("bits", [2048, 3072])
def test_paillier_and_python_paillier_decrypt_each_other(bits):
    ours = paillier(bits)
    public = phe.PaillierPublicKey(ours.n)
    private = phe.PaillierPrivateKey(public, *ours.primes())
    for message in (0, 1, ours.n - 1, *ours.primes(), random.randrange(ours.n)):
        assert ours.decrypt(public.raw_encrypt(message)) == message
        assert private.raw_decrypt(ours.encrypt(message)) == message
    assert ours.encrypt(5) != ours.encrypt(5)


def test_paillier_refuses_what_is_out_of_range():
    ours = paillier(2048)
    for plaintext in (-1, ours.n):
        with pytest.raises(KeysieveError, match="plaintext"):
            ours.encrypt(plaintext)
    for ciphertext in (-1, 0, ours.primes()[0], ours.n**2, ours.n**2 + 1, 2**4096):
        with pytest.raises(KeysieveError, match="ciphertext"):
            ours.decrypt(ciphertext)
    with pytest.raises(KeysieveError, match="not paillier"):
        pir.Paillier(pir.SecretKey.generate("rlwe"))
