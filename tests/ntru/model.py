"""The sampler of docs/trapdoors.md, in Python. It shares no code or table with the C library.

NumPy rounds each real operation by itself, so with float64 the model gives the library's bits.
With longdouble, and the library's integers replayed, it measures the library's rounding error.
"""

import hashlib
import itertools
import math
import struct
from decimal import Decimal, localcontext
from functools import cache

import numpy as np
from flint import arb, ctx, fmpq, fmpz_poly

ROUNDER = 1.5 * 2.0**52


def ring_product(a, b):
    """The exact product in Z[x]/(x^n + 1), as Python integers."""
    n = len(a)
    full = [int(c) for c in (fmpz_poly([int(c) for c in a]) * fmpz_poly([int(c) for c in b]))]
    full += [0] * (2 * n - len(full))
    return np.array(full[:n], dtype=object) - np.array(full[n:], dtype=object)


def centred(values, q):
    return np.array([(int(v) + q // 2) % q - q // 2 for v in values], dtype=np.int64)


def chacha20(key, first_block, blocks):
    """The key stream under a zero nonce."""
    start = np.zeros((16, blocks), dtype="<u4")
    start[:12] = np.frombuffer(b"expand 32-byte k" + key, "<u4")[:, None]
    start[12] = first_block + np.arange(blocks)
    rows = list(start.reshape(4, 4, blocks).copy())
    for turn in itertools.islice(itertools.cycle((-1, 1)), 20):
        for x, y, z, shift in ((0, 1, 3, 16), (2, 3, 1, 12), (0, 1, 3, 8), (2, 3, 1, 7)):
            rows[x] = rows[x] + rows[y]
            mixed = rows[z] ^ rows[x]
            rows[z] = mixed << shift | mixed >> (32 - shift)
        rows = [np.roll(row, turn * i, axis=0) for i, row in enumerate(rows)]
    return (np.concatenate(rows) + start).T.astype("<u4").tobytes()


@cache
def tails():
    with localcontext(prec=60):
        weights = [(-Decimal(m * m) / Decimal("6.48")).exp() for m in range(50)]
        return [int(sum(weights[k + 1 :]) / sum(weights) * 2**93) for k in range(30)]


def reciprocal(x):
    y = (np.uint64(0x7FE << 52) - np.asarray(x, np.float64).view(np.uint64)).view(np.float64)
    for _ in range(5):
        y = y + y * (1 - x * y)
    return y


def square_root(x):
    y = 1.0
    for _ in range(7):
        y = y + 0.5 * y * (1 - x * y * y)
    return x * y


def scaled_exp(x):
    k = (x * math.log2(math.e) + ROUNDER) - ROUNDER
    y = k * math.log(2) - x
    terms = [1 / math.factorial(i) for i in range(14)]
    while len(terms) > 1:
        pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
        terms = [pair[0] + pair[1] * y if len(pair) == 2 else pair[0] for pair in pairs]
        y = y * y
    return math.ldexp(terms[0], 62 - int(k))


class IntegerSampler:
    """Called with a centre and a leaf's (rate, damping); returns the centre less an integer."""

    def __init__(self, key):
        self.trials = (
            trial
            for block in itertools.count(0, 500)
            for trial in struct.iter_unpack("<IIIQ", chacha20(key, block, 500))
        )

    def __call__(self, centre, rate, damping):
        fraction = centre - ((centre - 0.5 + ROUNDER) - ROUNDER)
        while True:
            high, middle, low, coin = next(self.trials)
            uniform = (high % 2**31) << 62 | (middle % 2**31) << 31 | low % 2**31
            m = sum(uniform < tail for tail in tails())
            residual = fraction - (1 + m if high >> 31 else -m)
            excess = residual * residual * rate - m * m * (25 / 162)
            if coin >> 2 < int(damping * scaled_exp(excess)):
                return residual


@cache
def roots(half, real):
    """exp(i pi (4j + 1) / (4 half)) for j < half. Complex arrays are (real, imaginary) rows."""
    with ctx.workprec(200):
        exact = [arb.sin_cos_pi_fmpq(fmpq(4 * j + 1, 4 * half))[::-1] for j in range(half)]
        return np.array([[real(x.str(40, radius=False)) for x in z] for z in exact]).T


def times(a, b):
    return np.array([a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]])


def times_conjugate(a, b):
    return np.array([a[0] * b[0] + a[1] * b[1], a[1] * b[0] - a[0] * b[1]])


def spectrum(coefficients):
    """Of each row, if there are several."""
    if coefficients.shape[-1] == 2:
        return np.moveaxis(coefficients, -1, 0)[..., None]
    halves = spectrum(np.stack([coefficients[..., 0::2], coefficients[..., 1::2]]))
    even, odd = halves[:, 0], halves[:, 1]
    odd = times(odd, roots(odd.shape[-1], odd.dtype.type))
    return np.concatenate([even + odd, even - odd], axis=-1)


def integers_of(values):
    """The integer polynomial that is nearest to a spectrum."""
    re, im = values.astype(np.float64)
    count = len(re)
    folded = np.fft.fft(re + 1j * im) * np.exp(-0.5j * np.pi * np.arange(count) / count) / count
    return np.rint(np.concatenate([folded.real, folded.imag])).astype(np.int64)


class Sampler:
    def __init__(self, basis, q, sigma, real=np.float64):
        self.basis, self.q, self.sigma, self.real = basis, q, sigma, real
        self.f, self.g, self.big_f, self.big_g = (spectrum(np.array(p, real)) for p in basis)
        self.inverse_q = reciprocal(real(q))
        weights = times_conjugate(self.f, self.f)[0] + times_conjugate(self.g, self.g)[0]
        inner = times_conjugate(self.big_f, self.f) + times_conjugate(self.big_g, self.g)
        self.projection = inner * reciprocal(weights)
        self.trees = [self._tree(w, sigma) for w in (weights, real(q) * q * reciprocal(weights))]
        self.centres = []

    def _tree(self, weights, sigma):
        levels = []
        nodes = weights[None]
        while nodes.shape[1] > 1:
            a, b = np.hsplit(nodes, 2)
            inverse = reciprocal(a + b)
            levels.append((a - b) * inverse)
            nodes = np.hstack([0.5 * (a + b), 2 * (a * b) * inverse]).reshape(-1, a.shape[1])
        scaled = nodes[:, 0] * reciprocal(self.real(sigma * sigma))
        return levels, np.stack([0.5 * scaled, square_root(1.6384 * scaled)], axis=1)

    def _round(self, x, integers, tree, level=0, node=0):
        levels, leaves = tree
        if x.shape[1] == 1:
            self.centres += list(x[:, 0])
            return np.array([[integers(centre, *leaves[node])] for centre in x[:, 0]])
        half = x.shape[1] // 2
        z = roots(half, self.real)
        even = 0.5 * (x[:, :half] + x[:, half:])
        odd = times_conjugate(0.5 * (x[:, :half] - x[:, half:]), z)
        odd = times(self._round(odd, integers, tree, level + 1, 2 * node + 1), z)
        shift = levels[level][node] * odd
        even = self._round(even + shift, integers, tree, level + 1, 2 * node) - shift
        return np.concatenate([even + odd, even - odd], axis=1)

    def draw(self, x0, x1, integers):
        """(s, t), in the coset of (x0 row0 + x1 row1) / q."""
        r0, r1 = (spectrum(x.astype(self.real) * self.inverse_q) for x in (x0, x1))
        r1 = self._round(r1, integers, self.trees[1])
        shift = times(r1, self.projection)
        r0 = self._round(r0 + shift, integers, self.trees[0]) - shift
        s = times(r0, self.g) + times(r1, self.big_g)
        return integers_of(s), -integers_of(times(r0, self.f) + times(r1, self.big_f))

    def tables(self):
        """What a fingerprint hashes before the centres."""
        parts = [np.hstack([np.zeros((2, 1)), *(roots(2**i, self.real) for i in range(10))])]
        parts += [self.f, self.big_f, self.projection]
        for levels, leaves in self.trees:
            parts += [*levels, leaves]
        return b"".join(part.astype("<f8").tobytes() for part in parts)


def trapdoor(sampler, seed, domain, message, target, t_bits):
    """(t, the number of draws, the fingerprint) of ksi_ntru_sample."""
    f, _, big_f, _ = sampler.basis
    q, n = sampler.q, len(target)
    integers = IntegerSampler(hashlib.shake_256(b"KSV1NTSA" + seed + domain + message).digest(32))
    x0, x1 = centred(-ring_product(target, big_f), q), centred(ring_product(target, f), q)
    sampler.centres.clear()
    while True:
        s, t = sampler.draw(x0, x1, integers)
        short = 400 * int(s @ s + t @ t) <= 441 * sampler.sigma**2 * 2 * n
        if short and -(2 ** (t_bits - 1)) <= t.min() and t.max() < 2 ** (t_bits - 1):
            break
    trace = np.array(sampler.centres, "<f8").tobytes() + t.astype("<i4").tobytes()
    fingerprint = hashlib.shake_256(b"KSV1NTFP" + sampler.tables() + trace).digest(32)
    return t, len(sampler.centres) // (2 * n), fingerprint
