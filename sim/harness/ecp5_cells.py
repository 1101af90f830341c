"""Designs that hold the ECP5's own cells, as RTL or as Yosys's netlist, made ready to simulate."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from ecp5 import synthesis
from harness.verilog import ROOT, Design, locked, run_tool

_MODELS = ROOT / "sim/netlist/hard_blocks.v"
_INITVALS = [f"INITVAL_{row:02X}" for row in reversed(range(64))]


def _cell(name: str, model: str) -> str:
    """A model under its cell's name, with a pin for each bit of each bus."""
    header = re.search(rf"module {model} #\((.*?)\n\) \((.*?)\n\);", _MODELS.read_text(), re.S)
    assert header
    settings = dict(re.findall(r"(\w+) = (\d+|\"\w+\")", header[1]))
    passed = {setting: setting for setting in settings}
    if settings.pop("INITVAL", None):
        passed["INITVAL"] = "{" + ", ".join(f"320'({row})" for row in _INITVALS) + "}"
        settings |= dict.fromkeys(_INITVALS, "320'b0")

    pins, buses = [], {}
    for direction, top, names in re.findall(r"(input|output) (?:\[(\d+):0\] )?(.*)", header[2]):
        for bus in re.findall(r"\w+", names):
            bits = [f"{bus}{bit}" for bit in range(int(top), -1, -1)] if top else [bus]
            pins += [f"{direction} {bit}" for bit in bits]
            buses[bus] = "{" + ", ".join(bits) + "}"

    def by_name(values: dict[str, str]) -> str:
        return ", ".join(f".{key}({value})" for key, value in values.items())

    declared = ", ".join(f"parameter {key} = {value}" for key, value in settings.items())
    return (
        f"module {name} #({declared}) ({', '.join(pins)});\n"
        f"  {model} #({by_name(passed)}) model ({by_name(buses)});\nendmodule\n"
    )


def with_hard_blocks(design: Design) -> Design:
    cells = design.folder / "hard_cells.v"
    with locked(design.folder):
        text = _cell("MULT18X18D", "multiplier_model") + _cell("DP16KD", "block_ram_model")
        if not cells.exists() or cells.read_text() != text:
            cells.write_text(text)
    return replace(design, sources=(*design.sources, cells, _MODELS))


def synthesised(design: Design) -> Design:
    """By the script of `make bitstream`. LUTs, carries and registers have Yosys's own models."""
    folder = design.folder / "netlist"
    netlist, stamp = folder / f"{design.top}.v", folder / "stamp"
    inputs = (*design.sources, Path(synthesis.__file__), Path(__file__))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()
    with locked(folder):
        if not stamp.exists() or stamp.read_text() != digest:
            write = f"splitnets; opt_clean -purge; write_verilog -noattr {netlist.name}"
            synthesis.run_yosys(design.sources, design.top, folder, write)
            stamp.write_text(digest)
    library = Path(run_tool("yosys-config", "--datdir").strip()) / "lattice"
    soft_cells = [library / "common_sim.vh", library / "ccu2c_sim.vh"]
    return with_hard_blocks(Design(folder, (netlist, *soft_cells), flat=True))


# Yosys's library then leaves out cells that a netlist never has. The C++ is too large to optimise.
NETLIST_FLAGS = ("-DNO_INCLUDES", "-Wno-UNOPTFLAT", "-MAKEFLAGS", "OPT_FAST=-O0")
