"""The steps of rules.mk that are not Vivado's."""

import argparse
import sys
from pathlib import Path

from xilinx import resources, settings
from xilinx.board import NAMES, Board


def main() -> None:
    parser = argparse.ArgumentParser(prog="xilinx", description=__doc__)
    parser.add_argument("board", choices=NAMES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("step", choices=["synthesise", "resources", "settings"])
    arguments = parser.parse_args()
    board, folder = Board.named(arguments.board), arguments.folder

    if arguments.step == "synthesise":
        resources.synthesise(folder)
    elif arguments.step == "settings":
        sources = [Path(line) for line in (folder / "card/files.f").read_text().splitlines()]
        (folder / "settings.tcl").write_text(settings.tcl(board, sources))
    elif problems := resources.check(board, folder):
        sys.exit("\n".join(f"synth: {problem}" for problem in problems))


main()
