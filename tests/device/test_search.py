"""Searches on the Verilated core, through the real driver."""

import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from keysieve import peks
from support import ROOT, VECTORS, keysieve, refusal
from support.searches import key_for, search_for


def scanned(trapdoors, ciphertexts, device=None):
    matches = []
    return peks.scan(trapdoors, ciphertexts, matches.extend, device=device), matches


def agreed(trapdoors, ciphertexts, sim):
    """The card's counters, once it has given the CPU's matches, keys and counts."""
    (ours, expected), (theirs, matches) = (scanned(trapdoors, ciphertexts, d) for d in (None, sim))
    assert matches == expected
    assert (theirs.tests, theirs.probes, theirs.confirms) == (
        ours.tests,
        ours.probes,
        ours.confirms,
    )
    return theirs


def run_vectors(name, *flags, **options):
    files = (VECTORS / f"peks/{name}.{kind}" for kind in ("trapdoors", "ciphertexts"))
    return keysieve("peks", "test", *files, "--device", "sim", "--stats", *flags, **options)


@pytest.mark.parametrize("name", ["peks-1024", "peks-2048"])
@pytest.mark.parametrize(("flags", "expected"), [([], "matches"), (["--exact"], "exact")])
def test_outside_verdicts(name, flags, expected):
    result = run_vectors(name, *flags)
    assert result.stdout == (VECTORS / f"peks/{name}.{expected}").read_text()
    stats = json.loads(result.stderr.splitlines()[-1])
    assert (stats["device"], stats["tests"], stats["lanes"]) == ("sim", 4 * 48, 128)
    assert stats["cycles"] > 0


@pytest.mark.parametrize("name", ["paper-1024", pytest.param("paper-512", marks=pytest.mark.soak)])
def test_a_paper_set_on_a_core_of_its_own(name, sim):
    subprocess.run(["make", "sim-device", f"SET={name}"], cwd=ROOT, check=True)
    assert run_vectors(name).stdout == (VECTORS / f"peks/{name}.matches").read_text()
    agreed(*search_for(name, 9, [8, None, 0]), sim)
    key, seed = key_for(name).public_key, bytes(range(32))
    assert key.encrypt([b"a", b"b"], seed=seed, device=sim) == key.encrypt([b"a", b"b"], seed=seed)


def test_a_core_that_is_not_built_is_named(tmp_path):
    files = (VECTORS / f"peks/peks-1024.{kind}" for kind in ("trapdoors", "ciphertexts"))
    line = refusal(
        "peks", "test", *files, "--device", "sim", env={"KEYSIEVE_SIM_DIR": str(tmp_path)}
    )
    assert "make sim-device" in line


def test_more_trapdoors_than_the_card_holds(sim):
    agreed(*search_for("peks-2048", 131, [130, 0, None, 64, 43, 44]), sim)


def test_trapdoors_stay_on_the_card(sim):
    batches = search_for("peks-1024", 20, [3])
    first, second = (agreed(*batches, sim).cycles for _ in range(2))
    assert first - second >= len(batches[0].data) // 8


def test_threads_share_a_card(sim):
    searches = [search_for("peks-1024", count, [0, None, count - 1]) for count in range(1, 7)]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda batches: peks.search(*batches, device=sim), searches))
    assert found == [peks.search(*batches) for batches in searches]


def steady_cycles(set_name, matching, sim):
    """Of a scan by 64 trapdoors that are loaded already."""
    agreed(*search_for(set_name, 64, [None]), sim)
    return agreed(*search_for(set_name, 64, matching), sim)


@pytest.mark.parametrize(("set_name", "n"), [("peks-1024", 1024), ("peks-2048", 2048)])
def test_the_lanes_stay_busy(set_name, n, sim):
    stats = steady_cycles(set_name, [None] * 200, sim)
    assert stats.probes * n / (stats.lanes * stats.cycles) >= 0.92
    assert n > 1024 or stats.cycles / stats.tests <= 15


def test_a_frequent_keyword_costs_less_than_half_the_rate(sim):
    quiet, busy = (steady_cycles("peks-1024", [which] * 100, sim) for which in (None, 17))
    assert busy.confirms == 100
    assert busy.cycles < 2 * quiet.cycles


@pytest.mark.parametrize("rounds", [4, pytest.param(400, marks=pytest.mark.soak)])
def test_random_searches(rounds, sim):
    rng = random.Random(rounds)
    for _ in range(rounds):
        count, density = rng.choice([1, 2, 3, 31, 64, 65, 129]), rng.random() ** 2
        matching = [
            rng.choice([0, rng.randrange(count)]) if rng.random() < density else None
            for _ in range(rng.randint(1, 40))
        ]
        agreed(*search_for(rng.choice(["peks-1024", "peks-2048"]), count, matching), sim)
