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
from ntru.builds import rebuilt
from ntru.harness import ffi, lib
from support import ROOT

WIDTHS = [1.28, 1.41, 1.55, 1.8]
CENTRES = [0.0, 0.5, -0.25, 7.001, -61.9]
COUNT = 30_000
UNLIKELY = 1e-5


def stream_key(*case):
    return hashlib.sha256(repr(case).encode()).digest()


def draw(centre, sigma, count, lib=lib):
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


def failed_checks(centre, sigma, count, lib=lib):
    acceptance = 1.28 * math.sqrt(2 * math.pi) / (1.8 * math.sqrt(2 * math.pi) + 1)
    z, trials = draw(centre, sigma, count, lib)
    p_values = {
        "law": fit(z, centre, sigma),
        "time": stats.binomtest(count, trials, acceptance).pvalue,
        "independence": stats.pearsonr(z[1:], z[:-1]).pvalue,
    }
    return {name for name, p_value in p_values.items() if not p_value > UNLIKELY}


@pytest.mark.parametrize("sigma", WIDTHS)
def test_the_law_is_gaussian_and_the_time_is_not_telling(sigma):
    for centre in CENTRES:
        assert not failed_checks(centre, sigma, COUNT), centre


@pytest.mark.soak
@pytest.mark.parametrize("sigma", np.linspace(1.28, 1.8, 9).tolist())
def test_the_same_over_a_fine_grid(sigma):
    for centre in [*CENTRES[3:], -1e-12, 255.499999, *(i / 16 for i in range(-8, 9))]:
        assert not failed_checks(centre, sigma, 1_000_000), centre


FAULTS = {
    "a wrong digit in the table": ("law", "{0x10b31ff7,", "{0x14b31ff7,"),
    "a shifted centre": ("law", "residual * residual *", "(residual + 0.06) * (residual + 0.06) *"),
    "a width off by 3%": ("law", ".rate = 0.5 *", ".rate = 0.53 *"),
    "no damping": ("time", "width->damping * ksi_real", "ksi_real"),
    "a trial used twice": ("independence", "= stream->next++;", "= stream->next++ & ~1UL;"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_its_check(tmp_path, fault):
    check, *change = FAULTS[fault]
    _, faulty = rebuilt(tmp_path, faults=[("gaussian.c", *change)])
    assert check in failed_checks(-0.25, 1.41, COUNT, faulty)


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
