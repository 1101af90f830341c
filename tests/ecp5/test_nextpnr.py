"""What the flow makes of nextpnr's output, from a script that stands in for it."""

import os

import pytest

from ecp5 import FlowError, nextpnr


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(script):
        tool = tmp_path / "yowasp-nextpnr-ecp5"
        tool.write_text(f"#!/bin/sh\nexec >&2\n{script}\n")
        tool.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        nextpnr.run(tmp_path, "the.log")

    return run


def test_only_warnings_and_errors_are_shown(run, capsys):
    run("echo 'Info: packing'; echo 'Warning: odd'; echo 'Warning: Max frequency is low'; echo")
    assert capsys.readouterr().err == "Warning: odd\n"


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("exit 1", "nextpnr failed"),
        ("echo 'Info: 2 Hold/min time violations (showing 10 worst paths):'", "hold time"),
        ('while :; do i=$((i + 1)); echo "Info:     iter=$i wires=9"; done', "found no way"),
    ],
)
def test_a_failure_names_its_log(run, script, complaint):
    with pytest.raises(FlowError, match=rf"{complaint}.*the\.log"):
        run(script)
