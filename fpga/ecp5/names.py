"""Reads a netlist's cells, and the names that `synthesis.name_cells` gives them."""

import re
from collections.abc import Iterator
from typing import Any

_DEEPEST_BLOCK = 4


def owner_of(cell_name: str) -> str:
    return cell_name.partition("#")[0]


def blocks_of(cell_name: str) -> list[str]:
    """The whole design (""), then each block around the cell, from the outside in."""
    path = owner_of(cell_name).split(".")[:-1][:_DEEPEST_BLOCK]
    return [".".join(path[:length]) for length in range(len(path) + 1)]


def clock_name(text: str) -> str:
    """The design's own name, from nextpnr's for a clock's net, buffer or edge."""
    return re.sub(r"posedge |\$glbnet\$|\$gbuf\$|\$TRELLIS_IO_IN", "", text)


def global_clocks(module: dict[str, Any]) -> dict[int, str]:
    """The names of a packed netlist's clock nets, by their signal."""
    nets = module["netnames"].items()
    return {net["bits"][0]: name for name, net in nets if "ECP5_IS_GLOBAL" in net["attributes"]}


def bits_of(cell: dict[str, Any], direction: str) -> Iterator[int]:
    for port, bits in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            yield from (bit for bit in bits if isinstance(bit, int))
