"""The integer samplers against the exact laws. Streams are seeded, so no test is flaky."""

import hashlib
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx
from scipy import stats

from ntru import model
from ntru.harness import ffi, lib
from support import ROOT

WIDTHS = [1.28, 1.41, 1.55, 1.8]
CENTRES = [0.0, 0.5, -0.25, 7.001, -61.9]
COUNTS = [30_000, pytest.param(2_000_000, marks=pytest.mark.soak)]
UNLIKELY = 1e-5


def stream_key(*case):
    return hashlib.sha256(repr(case).encode()).digest()


def draw(centre, sigma, count):
    """The integers, and the number of trials that they took."""
    stream = ffi.new("ksi_gaussian *")
    lib.ksi_gaussian_init(stream, stream_key(centre, sigma))
    width = ffi.new("ksi_gaussian_width *", lib.ksi_gaussian_make_width(sigma**-2))
    residual = lib.ksi_gaussian_residual
    z = centre - np.array([residual(stream, centre, width) for _ in range(count)])
    assert abs(z - np.rint(z)).max() < 1e-12
    return np.rint(z), stream.block * 64 // 20 - (lib.KSI_GAUSSIAN_BATCH - stream.next)


def fit(z, centre, sigma):
    """The p-value of a chi-square test. Values expected under ten times share a bin."""
    support = np.arange(math.floor(centre - 12 * sigma), math.ceil(centre + 12 * sigma))
    expected = np.exp(-((support - centre) ** 2) / (2 * sigma**2))
    expected *= len(z) / expected.sum()
    seen = np.bincount((z - support[0]).astype(int), minlength=len(support))
    bins = np.where(expected < 10, np.argmax(expected >= 10), np.arange(len(support)))
    used = np.unique(bins)
    return stats.chisquare(np.bincount(bins, seen)[used], np.bincount(bins, expected)[used]).pvalue


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("sigma", WIDTHS)
def test_the_law_is_gaussian_and_the_time_is_not_telling(sigma, count):
    acceptance = 1.28 * math.sqrt(2 * math.pi) / (1.8 * math.sqrt(2 * math.pi) + 1)
    for centre in CENTRES:
        z, trials = draw(centre, sigma, count)
        assert fit(z, centre, sigma) > UNLIKELY
        assert stats.binomtest(count, trials, acceptance).pvalue > UNLIKELY
        assert stats.pearsonr(z[1:], z[:-1]).pvalue > UNLIKELY


def test_the_chi_square_test_sees_a_small_fault():
    z, _ = draw(0.3, 1.5, COUNTS[0])
    assert fit(z, 0.3, 1.5) > UNLIKELY
    assert fit(z, 0.36, 1.5) < UNLIKELY
    assert fit(z, 0.3, 1.55) < UNLIKELY


@pytest.mark.parametrize("sigma", [74.8, 105.8, 299.5])
def test_the_key_generators_law_is_gaussian(sigma):
    z = np.zeros(400_000, np.int16)
    lib.ksi_gaussian_fill(ffi.from_buffer("int16_t[]", z), len(z), sigma**2, stream_key(sigma))
    assert fit(z, 0, sigma) > UNLIKELY
    assert fit(z, 0, 1.025 * sigma) < UNLIKELY


def test_the_table_is_exact_to_its_last_row():
    """No sample reaches the far tail, so read the source."""
    source = (ROOT / "host-lib/src/ntru/gaussian.c").read_text()
    rows = re.findall(r"\{0x(\w{8}), 0x(\w{8}), 0x(\w{8})\}", source)
    table = [int(high, 16) << 62 | int(mid, 16) << 31 | int(low, 16) for high, mid, low in rows]
    assert table == [tail for tail in model.tails() if tail]


def test_the_elementary_functions_meet_their_stated_errors():
    """Of the model, whose bits the fingerprints show to be the library's."""
    rng = np.random.default_rng(2)
    for x in [1.0, 2 - 2**-52, *2 ** rng.uniform(-499, 499, 1000)]:
        assert abs(Fraction(float(model.reciprocal(x))) * Fraction(x) - 1) < 2**-52
    with ctx.workprec(200):
        for x in [0.5, 1.0, *rng.uniform(0.5, 1, 1000).tolist()]:
            assert abs(model.square_root(x) / arb(x).sqrt() - 1) < 2**-51
        for x in [0.0, -1e-15, *rng.uniform(0, 3, 1000).tolist(), *range(80)]:
            assert abs(model.scaled_exp(x) * arb(x).exp() / 2**62 - 1) < (2 + x) * 2**-52
