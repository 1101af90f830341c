import runpy
import tomllib

from support import ROOT


def test_bootstrap_reads_the_manifest_as_toml_does():
    read_manifest = runpy.run_path(str(ROOT / "bootstrap.py"))["read_manifest"]
    assert read_manifest() == tomllib.loads((ROOT / "toolchain.toml").read_text())
