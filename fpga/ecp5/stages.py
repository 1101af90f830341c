"""From netlist.json and pins.lpf to a configuration and its timing, all in one folder."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ecp5 import FlowError, floorplan, nextpnr, placer
from ecp5.board import Board
from ecp5.names import clock_name, global_clocks
from ecp5.placer.urgency import Goals
from ecp5.timing import Delays

CONFIG, REPORT, DELAYS = "routed.config", "report.json", "delays.sdf"

_NETLIST = "--json", "netlist.json", "--lpf", "pins.lpf"
_RESULTS = "--textcfg", CONFIG, "--report", REPORT, "--sdf", DELAYS
_CONSTRAINTS = (
    r"constraining clock net '(?P<net>.*)' to (?P<mhz>[\d.]+) MHz",
    r"Derived frequency constraint of (?P<mhz>[\d.]+) MHz for net (?P<net>.*)",
)
_MOST_MENDS = 3


def in_one_run(run: Path, board: Board, options: Sequence[str]) -> None:
    nextpnr.run(run, "nextpnr.log", *_NETLIST, *board.part, *board.options, *options, *_RESULTS)


def _clocks(module: dict[str, Any], log: str, board: Board) -> dict[str, float]:
    """The MHz of each clock's net, from the packer's log."""
    known = {
        clock_name(found["net"]): float(found["mhz"])
        for pattern in _CONSTRAINTS
        for found in re.finditer(pattern, log)
    }
    if board.core_clock not in known:
        raise FlowError(f"nextpnr found no frequency for {board.core_clock}")
    # nextpnr derives nothing for a clock that logic divides from the core's.
    default = max(float(module["settings"]["target_freq"]) / 1e6, known[board.core_clock] / 2)
    return {net: known.get(clock_name(net), default) for net in global_clocks(module).values()}


def _place(run: Path, board: Board, seed: int) -> tuple[dict[str, float], bool]:
    """Writes placed.json. Returns the clocks, and whether they seem within reach."""
    outputs = "--pack-only", "--write", "placed.json", "--sdf", "packed.sdf"
    nextpnr.run(run, "pack.log", *_NETLIST, *board.part, *board.options, *outputs)
    with nextpnr.editing(run / "placed.json") as module:
        clocks = _clocks(module, (run / "pack.log").read_text(), board)
        floorplan.fix_lanes(module)
        goals = Goals(
            periods={net: 1000 / mhz for net, mhz in clocks.items()},
            pins=next(iter(board.pin_budgets.values()), {}),
        )
        lateness = placer.place(module, Delays(run / "packed.sdf"), goals, board.homes, seed, run)
    return clocks, lateness < 1


def _route(run: Path, arguments: Sequence[str], hopeful: bool) -> None:
    if hopeful:
        # Rerouting late wires undoes the router's detours, but ends only once none is late.
        with suppress(nextpnr.Stalled):
            return nextpnr.run(run, "route.log", *arguments, "--tmg-ripup")
    return nextpnr.run(run, "route.log", *arguments)


def is_met(clock: dict[str, float]) -> bool:
    """`clock` is one entry of the report's `fmax`."""
    return clock["achieved"] >= clock["constraint"]


def _is_late(run: Path) -> bool:
    return not all(map(is_met, json.loads((run / REPORT).read_text())["fmax"].values()))


def _keep_routes(run: Path) -> None:
    """routed.json cannot itself be loaded: it binds cells too early to swap LUTs' inputs safely."""
    (routed,) = json.loads((run / "routed.json").read_text())["modules"].values()
    with nextpnr.editing(run / "placed.json") as placed:
        for name, net in placed["netnames"].items():
            net["attributes"]["ROUTING"] = routed["netnames"][name]["attributes"]["ROUTING"]


def _mend(run: Path, arguments: Sequence[str]) -> None:
    """Reroutes the wires that prove late. If the router stalls, the last results stand.

    router2 counts the delay that loads add to a wire only for routes that were there when it
    began. So its first paths prove up to 12% slower than it thinks, and a second run can see which.
    """
    with suppress(nextpnr.Stalled):
        for attempt in range(1, _MOST_MENDS + 1):
            if not _is_late(run):
                return
            _keep_routes(run)
            nextpnr.run(run, f"mend-{attempt}.log", *arguments, "--tmg-ripup")


def with_own_placer(run: Path, board: Board, seed: int, options: Sequence[str]) -> None:
    clocks, hopeful = _place(run, board, seed)
    inputs = nextpnr.reloading(run / "placed.json", clocks)
    arguments = *inputs, *board.part, *board.options, *options, *_RESULTS, "--write", "routed.json"
    _route(run, arguments, hopeful)
    if hopeful:
        _mend(run, arguments)
