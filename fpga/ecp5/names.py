"""Reads a netlist's cells, and the names that `synthesis.name_cells` gives them."""

from collections.abc import Iterator
from typing import Any

_DEEPEST_BLOCK = 4


def owner_of(cell_name: str) -> str:
    return cell_name.partition("#")[0]


def blocks_of(cell_name: str) -> list[str]:
    """The whole design (""), then each block around the cell, from the outside in."""
    path = owner_of(cell_name).split(".")[:-1][:_DEEPEST_BLOCK]
    return [".".join(path[:length]) for length in range(len(path) + 1)]


def bits_of(cell: dict[str, Any], direction: str) -> Iterator[int]:
    for port, bits in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            yield from (bit for bit in bits if isinstance(bit, int))
