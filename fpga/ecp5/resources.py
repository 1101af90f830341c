"""Counts a netlist's cells, block by block."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from ecp5 import FlowError
from ecp5.names import blocks_of

Usage = dict[str, Counter[str]]

HEADINGS = {
    "luts": "LUTs",
    "registers": "registers",
    "multipliers": "multipliers",
    "block_rams": "block RAMs",
}
# A carry cell is two LUTs. A LUT RAM is four, and its write port takes the place of two more.
_COSTS = {
    "LUT4": ("luts", 1),
    "CCU2C": ("luts", 2),
    "TRELLIS_DPR16X4": ("luts", 6),
    "TRELLIS_FF": ("registers", 1),
    "MULT18X18D": ("multipliers", 1),
    "DP16KD": ("block_rams", 1),
}
_SMALLEST_SHOWN_LUTS = 500


def count(netlist: Path, top: str) -> Usage:
    usage: Usage = defaultdict(Counter)
    for name, cell in json.loads(netlist.read_text())["modules"][top]["cells"].items():
        if cell["type"] in _COSTS:
            resource, amount = _COSTS[cell["type"]]
            for block in blocks_of(name):
                usage[block][resource] += amount
    return usage


def _label(block: str, usage: Usage) -> str:
    """Without the _1 that SpinalHDL adds to an instance which is named after its class."""
    if not block:
        return "whole design"
    parent, _, name = block.rpartition(".")
    if name.endswith("_1") and f"{block[:-2]}_0" not in usage:
        name = name[:-2]
    return f"{_label(parent, usage)}.{name}" if parent else name


def table(usage: Usage, clocks: Mapping[str, float] | None = None) -> str:
    """Markdown. A block's figures include those of the blocks inside it."""
    rows = [["block", *HEADINGS.values(), *(["MHz"] if clocks else [])]]
    for block, used in sorted(usage.items()):
        if used["luts"] >= _SMALLEST_SHOWN_LUTS or not block:
            figures = [f"{used[resource]:,}" for resource in HEADINGS]
            clock = [f"{clocks[block]:.0f}" if block in clocks else ""] if clocks else []
            rows.append([_label(block, usage), *figures, *clock])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    return "\n".join(
        "| " + " | ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]) + " |"
        for name, *figures in rows
    )


def check(usage: Usage, ceilings: Mapping[str, int]) -> None:
    excess = [
        f"{usage[''][resource]:,} {heading}, above the ceiling of {ceilings[resource]:,}"
        for resource, heading in HEADINGS.items()
        if usage[""][resource] > ceilings[resource]
    ]
    if excess:
        raise FlowError("the design takes " + "; ".join(excess))
