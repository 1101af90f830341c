"""The model behind --device auto. sim/pcie/guest/checks.py sees auto act on it."""

import re

import pytest

from _keysieve.spec import pcie, speed
from keysieve._native import lib
from keysieve.bench import pcie as bench
from support import ROOT

AVX512 = bench.KERNELS.index("avx512")
KU3P, U50 = (board.id for board in pcie.BOARDS)


def shown(cell):
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell >= 10 else f"{cell:.1f}"
    return "never" if cell is None else str(cell)


def test_the_manual_gives_the_models_figures():
    manual = (ROOT / "docs/pcie.md").read_text()
    for table in bench.model(AVX512):
        rows = "".join(f"| {' | '.join(map(shown, row.values()))} |\n" for row in table.rows)
        assert rows in re.sub(r" \((projected|measured)\)", "", manual), f"it should have:\n{rows}"


def test_a_card_is_bound_by_its_link_and_then_by_its_engines():
    one = lib.ks_bench_model_card(lib.KS_PEKS_1024, 1, KU3P)
    assert one == pytest.approx(8e9 * 128 / 130 * speed.LINK_PERCENT / 100 / 3360)
    assert lib.ks_bench_model_card(lib.KS_PEKS_1024, 8, KU3P) == pytest.approx(8 * one)
    full = lib.ks_bench_model_card(lib.KS_PEKS_1024, 512, KU3P)
    assert full == pytest.approx(16 * 250e6 / speed.SETS[1].engine_cycles)
    assert 0.9 * full < lib.ks_bench_model_card(lib.KS_PEKS_1024, 513, KU3P) < full


@pytest.mark.parametrize("board", [KU3P, U50])
def test_a_lone_query_stays_on_the_cpu(board):
    for row in speed.SETS:
        assert bench.wins_from(row.id, board, AVX512, 1) > 1


def test_a_set_without_a_sieve_has_no_speed():
    assert lib.ks_bench_model_card(lib.KS_PAPER_512, 256, U50) == 0
