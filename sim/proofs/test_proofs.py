"""Bounded proofs that framing and the probe queue never lose, repeat or deadlock."""

from pathlib import Path

import pytest

import formal
from harness import generate

# Deep enough for every cover. The soak forms go half as deep again.
DEPTHS = {"framer": 22, "deframer": 14, "probe_queue": 12}

FAULTS = [
    (
        "framer",
        (r"assign payload_ready = .*;", "assign payload_ready = words_ready;"),
        "words_keep",
    ),
    ("framer", (r"_bytesLeft <= 32'h00000008", "_bytesLeft <= 32'h00000007"), "frames_end"),
    ("framer", (r"assign words_valid = ", r"\g<0>fsm_headerWord_value != 2 && "), "never_stuck"),
    ("deframer", (r"_bytesLeft <= 32'h00000010", "_bytesLeft <= 32'h00000011"), "payloads_are"),
    ("probe_queue", (r"started \+ 4'b0001", "started + (started != 1)"), "no_probe_repeats"),
    (
        "probe_queue",
        (r"assign next_valid = .*;", "assign next_valid = !allStarted;"),
        "no_probe_is",
    ),
    ("probe_queue", (r"assign finished = .*;", "assign finished = allStarted;"), "finishes_with"),
]


def check(name, folder, scale=1, **options):
    properties = Path(__file__).with_name(f"{name}.sv")
    design = generate(name.replace("_", ""))
    engine = None if "mode" in options else "abc bmc3"
    depth = int(scale * DEPTHS[name])
    return formal.check(design, properties, folder, depth=depth, engine=engine, **options)


@pytest.mark.parametrize("scale", [1, pytest.param(1.5, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", DEPTHS)
def test_the_properties_hold(name, scale, tmp_path):
    assert check(name, tmp_path, scale) == []


@pytest.mark.parametrize("name", DEPTHS)
def test_the_proof_reaches_the_hard_cases(name, tmp_path):
    assert check(name, tmp_path, mode="cover") == []


@pytest.mark.parametrize(("name", "fault", "caught_by"), FAULTS, ids=[f[2] for f in FAULTS])
def test_the_proof_fails_on_a_planted_fault(name, fault, caught_by, tmp_path):
    assert any(label.startswith(caught_by) for label in check(name, tmp_path, fault=fault))
