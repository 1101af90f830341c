"""A key gives a keyword one trapdoor for ever. If a known answer fails, never change it."""

import ctypes
import hashlib
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ntru import model
from ntru.harness import (
    DOMAIN,
    HEADERS,
    SETS,
    Key,
    check_known_answers,
    committed,
    decode_status,
    ffi,
    known_answers,
    lib,
)
from support import BUILD, KERNELS, ROOT, kernels


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", SETS)
def test_known_answers(name, kernel):
    with kernels(kernel, *HEADERS) as library:
        check_known_answers(Key(name, library=library), name)


@pytest.mark.parametrize("name", SETS)
def test_the_model_gives_the_known_answers(name):
    key = Key(name)
    sampler = key.model()
    for message, answer in known_answers(name).items():
        arguments = (key.seed, DOMAIN, message.encode(), key.target(message.encode()))
        t, draws, fingerprint = model.trapdoor(sampler, *arguments, key.params.t_bits)
        digest = hashlib.sha256(t.astype("<i4").tobytes()).hexdigest()
        assert answer == {"draws": draws, "t": digest, "fingerprint": fingerprint.hex()}


def test_the_known_answers_include_both_kinds_of_retry():
    """A long first draw at paper-512, and one that overflows 16 bits at peks-2048."""
    for name in ("paper-512", "peks-2048"):
        assert max(answer["draws"] for answer in known_answers(name).values()) == 2


def test_a_fingerprint_sees_one_bit_that_the_trapdoor_does_not():
    key = Key("paper-512")
    t, fingerprint = key.sample(b"word"), key.fingerprint(b"word")
    key.handle.sampler.inverse_q = np.nextafter(key.handle.sampler.inverse_q, 1)
    assert (key.sample(b"word") == t).all()
    assert key.fingerprint(b"word") != fingerprint


def test_threads_share_a_key():
    key = Key("peks-1024")
    messages = [b"%d" % (i % 20) for i in range(100)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(key.sample, messages))
    assert np.array_equal(found, [key.sample(message) for message in messages[:20]] * 5)


@pytest.mark.parametrize("mode", [1, 2, 3])
def test_another_rounding_mode_is_refused(mode):
    key = Key("paper-512")
    target, t = key.target(b"word"), ffi.new("int32_t[]", key.n)
    libm = ctypes.CDLL("libm.so.6")
    assert libm.fesetround(mode << {"x86_64": 10, "aarch64": 22}[platform.machine()]) == 0
    try:
        sampled = key.call(lib.ksi_ntru_sample, b"word", t, target)
        decoded = decode_status("paper-512", committed("paper-512"))
    finally:
        libm.fesetround(0)
    assert sampled == decoded == lib.KS_ERR_SELFTEST


def rebuilt(folder, compiler, *flags):
    """The floating-point code built anew, over the rest of the usual library."""
    sources = set((ROOT / "host-lib/src/ntru").glob("*.c"))
    sources -= {ROOT / "host-lib/src/ntru" / name for name in ("bigpoly.c", "solve.c")}
    includes = [ROOT / "host-lib/src", ROOT / "host-lib/include", BUILD / "gen/include"]
    command = [compiler, "-std=c11", "-shared", "-fPIC", *flags, *sorted(sources)]
    command += [f"-I{path}" for path in (*includes, f"{sys.prefix}/include")]
    command += ["-Wl,-Bsymbolic", BUILD / "test/libinternals.so", "-o", folder / "rebuilt.so"]
    subprocess.run(command, check=True)
    return ffi, ffi.dlopen(str(folder / "rebuilt.so"))


@pytest.mark.parametrize(
    "level", ["-O0", "-O3", *(pytest.param(f"-O{n}", marks=pytest.mark.soak) for n in "12s")]
)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_compiler_gives_the_same_bits(tmp_path, compiler, level):
    library = rebuilt(tmp_path, compiler, level, "-march=native", "-ffp-contract=off")
    for name in SETS:
        check_known_answers(Key(name, library=library), name)
    assert Key("paper-512", bytes(range(32)), library).encoded == committed("paper-512")


def test_a_build_that_fuses_multiplications_refuses_every_key(tmp_path):
    _, fused = rebuilt(tmp_path, "clang", "-O0", "-march=native", "-ffp-contract=on")
    assert decode_status("paper-512", committed("paper-512"), fused) == lib.KS_ERR_SELFTEST
