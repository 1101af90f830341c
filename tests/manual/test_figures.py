"""`make performance` writes each timed figure in one place, and reduces its rounds rightly."""

import sys
import tomllib

import pytest

from manual.pages import NAMES
from support import ROOT

sys.path.append(str(ROOT / "host-lib/tools"))
from performance import pages, runs
from performance.comparisons import TITLES, Comparison

PLAN = tomllib.loads((ROOT / "host-lib/tools/performance/figures.toml").read_text())


def report(seconds, processor="one"):
    rows = [{"set": "small", "items": 2000, "time_s": seconds}]
    return {"processor": processor, "kernels": "avx2", "tables": [{"rows": rows}]}


def test_each_figure_stands_once_and_is_filled():
    marks = [mark for name in NAMES for mark in pages.MARK.finditer((ROOT / name).read_text())]
    summaries = ["machine", "headline", *(f"board-{board}" for board in TITLES)]
    assert sorted(mark[2] for mark in marks) == sorted([*PLAN["figures"], *summaries])
    assert [mark[2] for mark in marks if mark[0] == mark[1] + mark[3]] == []


def test_a_table_gives_the_median_and_the_spread():
    result = runs.merge("keysieve bench x", [report(2.0), report(2.5), report(1.9)])
    text = pages.table({"columns": {"set": "set", "items": "n", "time_s": "s"}}, result)
    assert "| `small` | 2,000 | 2 |" in text
    assert "median of 3 rounds" in text and "at most 25%" in text


def test_a_table_of_counts_has_no_spread():
    result = runs.merge("keysieve bench x", [report(2.0), report(2.5)])
    assert "spread" not in pages.table({"columns": {"items": "n"}}, result)


def test_rounds_from_two_machines_are_refused():
    with pytest.raises(ValueError, match="different machines"):
        runs.merge("keysieve bench x", [report(1.0), report(1.0, "other")])


def test_a_board_wins_only_from_where_it_stays_ahead():
    core = {1: 10.0, 2: 20.0, 4: 40.0, 8: 40.0}
    comparison = Comparison(core, {}, {"card": {1: 11.0, 2: 19.0, 3: 60.0, 4: 50.0, 8: 60.0}})
    assert comparison.wins_from("card", 1) == 3
    assert comparison.wins_from("card", 2) is None
    assert comparison.best_load("card") == 3
    assert comparison.cores("card", 3) == 1.5
