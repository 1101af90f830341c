"""Synthesises a generated block for AMD's 7 series, and prints its size: series7_size.py FOLDER."""

import json
import subprocess
import sys
from pathlib import Path

# What one cell takes of each resource. Shift registers and small memories occupy LUTs too.
COSTS: dict[str, dict[str, float]] = {
    "LUTs": {
        **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
        **dict.fromkeys(("INV", "SRL16E", "SRLC32E"), 1),
        **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
        "RAM64X1D": 2,
    },
    "registers": {"FDRE": 1, "FDSE": 1},
    "DSPs": {"DSP48E1": 1},
    "36-kbit RAMs": {"RAMB36E1": 1, "RAMB18E1": 0.5},
}
FREE = {"CARRY4", "MUXF7", "MUXF8", "$scopeinfo"}


def main(folder: Path) -> None:
    sources = (folder / "files.f").read_text().splitlines()
    script = (
        f"synth_xilinx -family xc7 -top {Path(sources[0]).stem} -flatten -noiopad -noclkbuf; "
        "tee -q -o cells.json stat -json"
    )
    subprocess.run(["yosys", "-qq", "-p", script, *sources], cwd=folder, check=True)
    cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]
    if unknown := set(cells).difference(FREE, *COSTS.values()):
        sys.exit(f"size: cannot count {', '.join(sorted(unknown))}")
    for resource, costs in COSTS.items():
        print(f"{sum(cost * cells.get(cell, 0) for cell, cost in costs.items()):8g} {resource}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
