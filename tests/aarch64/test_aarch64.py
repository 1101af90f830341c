"""The long form of `make test-aarch64`: the suites of the portable library, under qemu-user."""

import subprocess

import pytest

from support import ROOT

SUITES = ("core", "peks", "ntru", "rlizard", "ibe", "ese", "ggh")
# Its linear algebra is too slow to emulate, and equal bits have equal statistics.
LEFT_OUT = "--ignore=tests/ntru/test_distribution.py"


@pytest.mark.soak
@pytest.mark.parametrize("suite", SUITES)
def test_the_suite_passes_on_aarch64(suite):
    command = ["make", "test-aarch64", f"ARGS=tests/{suite} {LEFT_OUT}"]
    subprocess.run(command, cwd=ROOT, check=True)
