"""The ECP5-85F as the placer sees it: a grid of tiles, and the delay of a wire across it."""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

WIDTH, HEIGHT = 127, 96
CELLS_PER_TILE = 8


class Kind(IntEnum):
    FIXED = 0  # pins, PLLs, clock buffers, and whatever a floorplan has placed
    LOGIC = 1
    RAM = 2
    MULTIPLIER = 3


# A row of hard blocks has 13 groups of four. A spine parts the seventh group from the eighth.
_GROUPS = [4 + 9 * group + 2 * (group >= 7) for group in range(13)]
HARD_BLOCKS = {
    Kind.RAM: {
        (x + 2 * z, y): f"EBR{z}" for y in (22, 46, 70, 82) for x in _GROUPS for z in range(4)
    },
    Kind.MULTIPLIER: {
        (x + z, y): f"MULT18_{z}" for y in (10, 34, 58) for x in _GROUPS for z in (0, 1, 4, 5)
    },
}


def tile_kinds() -> Ints:
    """By y, then x."""
    kinds = np.full((HEIGHT, WIDTH), Kind.FIXED)
    kinds[2:-2, 2:-2] = Kind.LOGIC
    for kind, sites in HARD_BLOCKS.items():
        columns, rows = np.array([*sites]).T
        kinds[rows] = Kind.FIXED
        kinds[rows, columns] = kind
    return kinds


def bel_name(cell_type: str, kind: Kind, x: int, y: int, cell: int) -> str:
    """nextpnr's name for a site. `cell` may run on into the tiles to the east."""
    if kind != Kind.LOGIC:
        return f"X{x}/Y{y}/{HARD_BLOCKS[kind][x, y]}"
    dx, cell = divmod(cell, CELLS_PER_TILE)
    names = {"TRELLIS_COMB": f"K{cell % 2}", "TRELLIS_FF": f"FF{cell % 2}", "TRELLIS_RAMW": "RAMW"}
    return f"X{x + dx}/Y{y}/SLICE{'ABCD'[cell // 2]}.{names[cell_type]}"


def tile_of(bel: str) -> tuple[int, int]:
    x, y = re.findall(r"\d+", bel)[:2]
    return int(x), int(y)


NANOSECONDS_PER_TILE = 0.04
NANOSECONDS_PER_DOUBLING = 0.08  # of a net's fan-out


def wire_delay(dx: Floats | Ints, dy: Floats | Ints) -> Floats:
    """In nanoseconds, fitted to routes at speed grade 8. The first tiles cost the most."""
    tiles = np.abs(dx) + np.abs(dy)
    return np.asarray(
        np.interp(tiles, [0, 1, 10], [0.2, 0.45, 0.75]) + NANOSECONDS_PER_TILE * tiles
    )
