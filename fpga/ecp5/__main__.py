"""The steps behind `make synth` and `make bitstream` for an ECP5 board."""

import argparse
import sys
from pathlib import Path

from ecp5 import FlowError, resources, routing, synthesis
from ecp5.board import Board


def main() -> None:
    parser = argparse.ArgumentParser(prog="ecp5", description=__doc__)
    parser.add_argument("board", type=Path, help="the board's board.toml")
    parser.add_argument("folder", type=Path, help="holds design.v, and receives the results")
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("synthesise")
    steps.add_parser("resources")
    route = steps.add_parser("route")
    route.add_argument("--seed", type=int, default=1)
    route.add_argument("options", nargs="*", help="for nextpnr")
    arguments = parser.parse_args()

    board = Board.load(arguments.board)
    netlist = arguments.folder / "netlist.json"
    if arguments.step == "synthesise":
        synthesis.synthesise(arguments.folder / "design.v", board.top, netlist)
    elif arguments.step == "resources":
        usage = resources.count(netlist, board.top)
        print(resources.table(usage))
        resources.check(usage, board.ceilings)
    else:
        routing.route(netlist, board, arguments.seed, arguments.options)


if __name__ == "__main__":
    sys.setrecursionlimit(20_000)  # the timing walk recurses along carry chains
    try:
        main()
    except FlowError as error:
        sys.exit(f"ecp5: {error}")
