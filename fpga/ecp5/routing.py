"""Places, routes and packs a netlist. Each seed has a folder, so several can run at once."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ecp5 import FlowError, resources, stages, timing
from ecp5.board import Board
from ecp5.names import clock_name
from ecp5.stages import CONFIG, DELAYS, REPORT

BITSTREAM = "keysieve.bit"
_PATHS_PRINTED, _PATHS_KEPT = 12, 500


def _explain(run: Path, board: Board, mhz: float) -> None:
    """Shows the core's worst paths, and the size and speed of each block."""
    paths = timing.Delays(run / DELAYS).paths()
    paths = [path for path in paths if clock_name(path.clock) == board.core_clock]
    entries = timing.worst_paths(paths, mhz)
    usage = resources.count(run / "netlist.json", board.top)
    table = resources.table(usage, timing.block_clocks(paths))
    (run / "paths.txt").write_text("\n".join(entries[:_PATHS_KEPT]) + "\n")
    (run / "blocks.md").write_text(table + "\n")
    print(f"\nThe slowest paths (more in {run / 'paths.txt'}):")
    print(*entries[:_PATHS_PRINTED], "", table, "", sep="\n")


def checks(report: dict[str, Any], board: Board) -> Iterator[tuple[bool, str]]:
    """Whether each clock and each budget for pins is met, and the figures."""
    for name, clock in report["fmax"].items():
        figures = f"{clock['achieved']:.1f} MHz, needs {clock['constraint']:.1f}"
        yield stages.is_met(clock), f"{clock_name(name)}: {figures}"
    # nextpnr times the paths to and from pins, but has no way to constrain them.
    delays = {
        (clock_name(path["from"]), clock_name(path["to"])): sum(s["delay"] for s in path["path"])
        for path in report["critical_paths"]
    }
    for name, budgets in board.pin_budgets.items():
        for kind, ends in {"inputs": ("<async>", name), "outputs": (name, "<async>")}.items():
            delay, budget = delays[ends], budgets[kind]
            yield delay <= budget, f"{name} {kind}: {delay:.1f} ns, may take {budget:.1f}"


def route(netlist: Path, board: Board, seed: int, options: Sequence[str]) -> None:
    """Leaves the report beside the netlist, and the bitstream too if timing is met."""
    folder = netlist.parent
    run = folder / f"seed-{seed}"
    for stale in (BITSTREAM, REPORT):
        (folder / stale).unlink(missing_ok=True)
    shutil.rmtree(run, ignore_errors=True)
    run.mkdir()
    shutil.copy(board.pins, run / "pins.lpf")
    shutil.copy(netlist, run / "netlist.json")
    print(f"Placing and routing; the logs are in {run}", file=sys.stderr)
    options = ["--seed", str(seed), *options]
    if board.own_placer:
        stages.with_own_placer(run, board, seed, options)
    else:
        stages.in_one_run(run, board, options)
    shutil.copy(run / REPORT, folder)

    report = json.loads((run / REPORT).read_text())
    clocks = {clock_name(name): clock for name, clock in report["fmax"].items()}
    _explain(run, board, clocks[board.core_clock]["constraint"])
    verdicts = [*checks(report, board)]
    for met, figures in verdicts:
        print("met   " if met else "FAILED", figures)
    if not all(met for met, _ in verdicts):
        raise FlowError(f"timing failed with SEED={seed}, so there is no bitstream")
    pack = ["yowasp-ecppack", "--compress", CONFIG, BITSTREAM]
    if subprocess.run(pack, cwd=run, check=False).returncode != 0:
        raise FlowError("ecppack failed")
    print(shutil.copy(run / BITSTREAM, folder))
