"""Runs Yosys, and names each cell of the flat netlist after the register that it serves."""

import json
import subprocess
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ecp5 import FlowError
from ecp5.names import bits_of

_REGISTER_MARK = "keysieve_register"
# ABC lets every path grow as deep as the deepest, so slow clocks' logic is mapped apart.
_MAPPED_APART = ("VexRiscv", "UsbDevice", "KeccakParities", "KeccakTheta")
_STATEFUL = ("TRELLIS_FF", "TRELLIS_DPR16X4", "DP16KD", "MULT18X18D")


def run_yosys(sources: Sequence[Path], top: str, folder: Path, write: str) -> None:
    """Synthesises in `folder`, and ends with the Yosys command `write`."""
    apart = [
        name for name in _MAPPED_APART if any(f"module {name}" in s.read_text() for s in sources)
    ]
    script = [
        "read_verilog -sv " + " ".join(f'"{source.resolve()}"' for source in sources),
        f"synth_ecp5 -top {top} -run :coarse",
        "proc",
        "setattr -unset keep_hierarchy",  # SpinalHDL sets it on synchronisers, for Vivado
        *(f"setattr -mod -set keep_hierarchy 1 {module}" for module in apart),
        f"setattr -set {_REGISTER_MARK} 1 t:$*dff %co:+[Q] w:* %i",
        # Wide LUTs more than double Keccak, which then does not route. The last step would
        # spend minutes on names that `name_cells` replaces.
        f"synth_ecp5 -top {top} -nowidelut -run coarse:check",
        "setattr -mod -unset keep_hierarchy",
        "flatten",
        "opt_clean",
        "hierarchy -check",
        "check -noinit -assert",
        "blackbox =A:whitebox",
        write,
    ]
    command = ["yosys", "-qq", "-w", "tri-state", "-l", "yosys.log", "-p", "; ".join(script)]
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        raise FlowError(f"Yosys failed: see {folder / 'yosys.log'}")


def _signal_names(module: dict[str, Any]) -> dict[int, str]:
    """Of a bit's names, prefers the register's that drives it, and then the deepest."""

    def rank(name: str) -> tuple[bool, int]:
        return _REGISTER_MARK in module["netnames"][name]["attributes"], name.count(".")

    names = {}
    for name in sorted((name for name in module["netnames"] if "$" not in name[:1]), key=rank):
        bits = module["netnames"][name]["bits"]
        for index, bit in enumerate(bits):
            names[bit] = f"{name}[{index}]" if len(bits) > 1 else name
    return names


def name_cells(module: dict[str, Any]) -> None:
    """Renames the cells to OWNER#NUMBER, where OWNER is a path through the design's hierarchy.

    Logic is optimised across blocks, so it has no owner of its own. It takes that of the nearest
    register, memory or multiplier that it feeds.
    """
    cells = {name: cell for name, cell in module["cells"].items() if cell["type"] != "$scopeinfo"}
    signals = _signal_names(module)
    drivers = {bit: name for name, cell in cells.items() for bit in bits_of(cell, "output")}
    owners = {name: name for name in cells if not name.startswith("$")}
    for name, cell in cells.items():
        if name not in owners and cell["type"] in _STATEFUL:
            for bit in bits_of(cell, "output"):
                if bit in signals:
                    owners.setdefault(name, signals[bit])
    owners = {name: owner for name, owner in owners.items() if cells[name]["type"] != "LUT4"}

    frontier = deque(owners)
    while frontier:
        reader = frontier.popleft()
        for bit in bits_of(cells[reader], "input"):
            if (driver := drivers.get(bit)) and driver not in owners:
                owners[driver] = owners[reader]
                frontier.append(driver)
    module["cells"] = {
        f"{owners.get(name, 'pins')}#{number}": cell
        for number, (name, cell) in enumerate(cells.items())
    }


def synthesise(design: Path, top: str, netlist: Path) -> None:
    raw = netlist.with_suffix(".raw")
    run_yosys([design], top, netlist.parent, f"write_json {raw.name}")
    contents = json.loads(raw.read_text())
    name_cells(contents["modules"][top])
    raw.write_text(json.dumps(contents))
    raw.replace(netlist)
