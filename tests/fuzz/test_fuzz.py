"""libFuzzer, with ASan and UBSan, on everything that the C code reads from outside."""

import os
import re

import pytest

from support import BUILD, ROOT
from support.builds import SANITIZED, Fault, run, succeed

SOAK_SECONDS = int(os.environ.get("KEYSIEVE_FUZZ_SECONDS", "60"))

SHORT_HEADER = Fault("host-lib/src/core/file_header.c", "size < KSI_FILES_HEADER_BYTES", "false")
# Each target, and a fault that it must find.
FAULTS = {
    "peks_key": Fault(
        "host-lib/src/peks/public_key.c",
        "!ksi_holds(bytes, size, 1, ks_peks_public_key_bytes(set))",
        "false",
    ),
    "peks_scan": Fault("host-lib/src/peks/sieve.c", "|= t[j] == INT16_MIN", "= false"),
    "bundle_scan": Fault("host-lib/src/bundle/form.c", "set == KSI_BUNDLE_SET ?", "true ?"),
    "sketch": Fault(
        "host-lib/src/bundle/sketch.c", "locator, degree);", "locator, degree); return 1;"
    ),
    "rlizard": Fault("host-lib/src/rlizard/kem.c", "!ksi_holds(", "false && !ksi_holds("),
    "ibe": SHORT_HEADER,
    "ese": SHORT_HEADER,
    "ggh": SHORT_HEADER,
    "archive_key": SHORT_HEADER,
    "memo": Fault("host-lib/src/archive/memo.c", "fits ? KS_OK", "true ? KS_OK"),
    "segment": Fault("host-lib/src/archive/dictionary.c", "record >= index->records", "false"),
    "frozen_segment": Fault(
        "host-lib/src/archive/dictionary.c", "record >= index->records", "false"
    ),
    "packed_segment": Fault(
        "host-lib/src/archive/envelope.c", "available < KSI_ENVELOPE_FIXED_BYTES", "false"
    ),
    "lists": Fault("host-lib/src/archive/lists.c", "record >= records", "false"),
    "pir_key": SHORT_HEADER,
    "pir_query": SHORT_HEADER,
    "pir_answer": SHORT_HEADER,
    "paillier": Fault("host-lib/src/pir/paillier.c", "ciphertext_size != 2 * size", "false"),
    "hxt_index": Fault(
        "host-lib/src/hxt/index.c",
        "offset > index->layout.end || size > index->layout.end - offset",
        "false",
    ),
    "hxt_message": SHORT_HEADER,
    "device": Fault("driver/search.c", "item >= search->items ||", ""),
    "dma": Fault("driver/pcie/rings.c", "advanced > most", "false"),
    "lines": Fault("host-lib/src/text/json.c", "w->line->size - w->at >= size &&", ""),
}
QUICK_FAULTS = {"ese"}


def fuzz(program, target, corpus, *options):
    """An input that fails is kept beside the corpus."""
    corpus.mkdir(parents=True, exist_ok=True)
    kept = f"-artifact_prefix={corpus}-"
    limits = ("-timeout=60", "-max_len=65536")
    return run(program, f"--target={target}", corpus, kept, *limits, *options, cwd=ROOT)


def test_every_target_is_listed_here():
    assert set(succeed(SANITIZED.make("fuzz"), "--list").stdout.split()) == set(FAULTS)


@pytest.mark.parametrize("target", FAULTS)
def test_briefly(target, tmp_path):
    result = fuzz(SANITIZED.make("fuzz"), target, tmp_path / target, "-seed=1", "-runs=200")
    assert result.returncode == 0, result.stderr[-6000:]


@pytest.mark.soak
@pytest.mark.parametrize("target", FAULTS)
def test_at_length(target):
    """The corpus is kept, so each run goes on from the last."""
    corpus, limit = BUILD / "corpus" / target, f"-max_total_time={SOAK_SECONDS}"
    result = fuzz(SANITIZED.make("fuzz"), target, corpus, limit)
    assert result.returncode == 0, result.stderr[-6000:]
    print(target, result.stderr.splitlines()[-1])


@pytest.mark.parametrize(
    "target", [pytest.param(t, marks=[] if t in QUICK_FAULTS else pytest.mark.soak) for t in FAULTS]
)
def test_a_planted_fault_is_found(target, tmp_path):
    program = SANITIZED.make_with(FAULTS[target], "fuzz", tmp_path)
    result = fuzz(program, target, tmp_path / target, "-seed=1", "-runs=1000000")
    assert result.returncode != 0
    assert re.search(r"Test unit written to \S+-crash-", result.stderr), result.stderr[-6000:]
