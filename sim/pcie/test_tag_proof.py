from pathlib import Path

import pytest

import formal
from harness import generate

PROPERTIES = Path(__file__).with_name("read_tags.sv")


def check(folder, **options):
    return formal.check(generate("readtags", TAGS=8, FINISHES=2), PROPERTIES, folder, **options)


def test_tags_are_never_lost_repeated_or_stuck(tmp_path):
    assert check(tmp_path, mode="prove") == []


def test_the_proof_reaches_the_hard_cases(tmp_path):
    assert check(tmp_path, mode="cover", depth=12) == []


@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        ((r"assign issue_valid = .*;", "assign issue_valid = 1;"), "tag_is_not_reused"),
        ((r"! inFlight\[retire_payload\]", "1"), "retires_once_and_when_finished"),
        ((r"assign retire_valid = ", r"\g<0>retire_payload != 3 && "), "no_read_is_lost"),
        ((r"assign issue_valid = ", r"\g<0>quiet && "), "a_free_tag_is_offered"),
    ],
    ids=["repeat", "retire-early", "lose", "stall"],
)
def test_the_proof_fails_on_a_planted_fault(tmp_path, fault, caught_by):
    assert caught_by in check(tmp_path, depth=8, fault=fault)
