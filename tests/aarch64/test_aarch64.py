"""The long form of `make test-aarch64`: the suites of the portable library, under qemu-user."""

import subprocess

import pytest

from support import ROOT

SUITES = ("core", "peks", "ntru", "rlizard", "ibe", "ese", "ggh")


@pytest.mark.soak
@pytest.mark.parametrize("suite", SUITES)
def test_the_suite_passes_on_aarch64(suite):
    subprocess.run(["make", "test-aarch64", f"ARGS=tests/{suite}"], cwd=ROOT, check=True)
