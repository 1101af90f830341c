import subprocess

from support import BUILD


def exported(library):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_the_library_exports_its_ks_symbols_and_no_others():
    public = exported(BUILD / "lib/libkeysieve.so")
    assert "ks_peks_test" in public
    assert public == {s for s in exported(BUILD / "test/libinternals.so") if s.startswith("ks_")}
