"""RLizard as docs/rlizard.md defines it, with schoolbook products and hashlib's SHAKE."""

import hashlib

import numpy as np


def pack(values, bits):
    columns = (np.asarray(values, dtype=np.int64)[:, None] >> np.arange(bits)) & 1
    return np.packbits(columns.astype(np.uint8), bitorder="little").tobytes()


def unpack(data, bits):
    columns = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").reshape(-1, bits)
    return columns.astype(np.int64) @ (1 << np.arange(bits))


def sample(n, data):
    """The terms (position, plus 0x8000 if negative) that these random bytes select."""
    words = np.frombuffer(data, "<u4").tolist()
    taken, terms = set(), []
    for last, word in enumerate(words, n - len(words)):
        position = (word >> 1) * (last + 1) >> 31
        position = last if position in taken else position
        taken.add(position)
        terms.append(position | (word & 1) << 15)
    return terms


def multiply(dense, terms):
    n = len(dense)
    rotations = np.concatenate([-dense, dense])
    product = np.zeros(n, np.int64)
    for term in terms:
        position = term & 0x7FFF
        product += (-1 if term >> 15 else 1) * rotations[n - position : 2 * n - position]
    return product


def split(data, *sizes):
    """Pieces of these sizes, and the rest."""
    ends = np.cumsum(sizes).tolist()
    return [data[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]


class Model:
    def __init__(self, parameters):
        self.set = parameters

    def hash(self, domain, data, size):
        return hashlib.shake_256(b"KSV1RL" + domain + bytes([self.set.id]) + data).digest(size)

    def expand(self, rho):
        size = self.set.n * self.set.q_bits // 32
        quarters = (self.hash(b"A", rho + bytes([j]), size) for j in range(4))
        return unpack(b"".join(quarters), self.set.q_bits)

    def round(self, values, bits):
        dropped = self.set.q_bits - bits
        return pack((values + (1 << dropped - 1)) >> dropped, bits)

    def keygen(self, seed):
        n, weight, table = self.set.n, self.set.s_weight, self.set.noise
        stream = self.hash(b"K", seed, 32 + n // 8 + 4 * weight + 2 * n)
        rho, rejection, s_words, e_words = split(stream, 32, n // 8, 4 * weight)
        s, words = sample(n, s_words), unpack(e_words, 16)
        e = np.searchsorted(table, words & table[-1]) * (1 - 2 * (words >> 15))
        public = rho + pack(multiply(self.expand(rho), s) + e, self.set.q_bits)
        return public, pack(s, 16) + rejection + public

    def encrypt(self, public, message, r_words):
        a, b = self.expand(public[:32]), unpack(public[32:], self.set.q_bits)
        r = sample(self.set.n, r_words)
        c2 = multiply(b, r) + (unpack(message, 1) << self.set.q_bits - 1)
        return self.round(multiply(a, r), self.set.p_bits) + self.round(c2, self.set.p2_bits)

    def decrypt(self, s, ciphertext):
        n, p_bits, p2_bits = self.set.n, self.set.p_bits, self.set.p2_bits
        c1, c2, _ = split(ciphertext, n * p_bits // 8, n * p2_bits // 8)
        noisy = (unpack(c2, p2_bits) << p_bits - p2_bits) - multiply(unpack(c1, p_bits), s)
        return pack((noisy + (1 << p_bits - 2)) >> p_bits - 1, 1)

    def ciphertext_of(self, public, delta):
        size = self.set.secret_bytes
        coins = self.hash(b"R", self.hash(b"P", public, 32) + delta, size + 4 * self.set.r_weight)
        return self.encrypt(public, delta, coins[size:]) + coins[:size]

    def encaps(self, public, seed, index=0):
        delta = self.hash(b"D", seed + index.to_bytes(8, "little"), self.set.n // 8)
        ciphertext = self.ciphertext_of(public, delta)
        return ciphertext, self.hash(b"S", ciphertext + delta, self.set.secret_bytes)

    def decaps(self, secret_key, ciphertext):
        s, rejection, public = split(secret_key, 2 * self.set.s_weight, self.set.n // 8)
        delta = self.decrypt(unpack(s, 16).tolist(), ciphertext)
        honest = self.ciphertext_of(public, delta) == ciphertext
        return self.hash(b"S", ciphertext + (delta if honest else rejection), self.set.secret_bytes)
