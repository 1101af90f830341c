"""Groups a packed netlist's cells into units: the things that move as one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ecp5 import FlowError
from ecp5.names import bits_of, global_clocks
from ecp5.placer import chip
from ecp5.placer.chip import CELLS_PER_TILE, Floats, Ints, Kind

Cells = dict[str, dict[str, Any]]

_KINDS = {
    "TRELLIS_COMB": Kind.LOGIC,
    "TRELLIS_FF": Kind.LOGIC,
    "TRELLIS_RAMW": Kind.LOGIC,
    "DP16KD": Kind.RAM,
    "MULT18X18D": Kind.MULTIPLIER,
}
# How nextpnr names the cells of a LUT RAM, and their places in its tile.
_LUT_RAM = {f"DPRAM_COMB{i}": i for i in range(4)} | {
    "RAMW_SLICE": 4,
    "RAMW_BLOCK0": 4,
    "RAMW_BLOCK1": 5,
}
_CONSTANTS = ("$PACKER_GND", "$PACKER_VCC")


class Seat(NamedTuple):
    unit: int
    offset: int  # in logic cells


def _signal(cell: dict[str, Any], port: str) -> int | None:
    return next(iter(cell["connections"].get(port, ())), None)


def _kind(cell: dict[str, Any]) -> Kind:
    return Kind.FIXED if "BEL" in cell["attributes"] else _KINDS.get(cell["type"], Kind.FIXED)


def _fixed_tile(cell: dict[str, Any]) -> tuple[int, int]:
    if bel := cell["attributes"].get("BEL") or cell["attributes"].get("NEXTPNR_BEL"):
        return chip.tile_of(bel)
    raise FlowError(f"a {cell['type']} has no site: every port needs one in the LPF file")


def _groups(cells: Cells) -> Iterator[dict[str, int]]:
    """Carry chains, LUT RAMs and single cells, each with the registers that its LUTs feed."""
    carries = {_signal(cell, "FCI"): name for name, cell in cells.items()}
    carry_sources = {_signal(cell, "FCO") for cell in cells.values()} - {None}
    registers = {_signal(cell, "DI"): name for name, cell in cells.items()}
    carries.pop(None, None)
    registers.pop(None, None)

    for name, cell in cells.items():
        stem, _, role = name.rpartition("$")
        if _LUT_RAM.get(role) or _signal(cell, "FCI") in carry_sources or _signal(cell, "DI"):
            continue
        if role in _LUT_RAM:
            group = {f"{stem}${role}": offset for role, offset in _LUT_RAM.items()}
        else:
            group, last = {name: 0}, cell
            while following := carries.get(_signal(last, "FCO")):
                group[following], last = len(group), cells[following]
        fed = {registers.get(_signal(cells[lut], "F")): offset for lut, offset in group.items()}
        yield group | {register: offset for register, offset in fed.items() if register}


def controls(register: dict[str, Any]) -> tuple[object, object]:
    """What a register must have in common with the others in its tile, and in its slice."""
    setting = register["parameters"].get
    clock = _signal(register, "CLK"), setting("CLKMUX")
    reset = _signal(register, "LSR"), setting("LSRMUX"), setting("SRMODE") == "ASYNC"
    return (clock, reset), (_signal(register, "CE"), setting("CEMUX"), setting("GSR"))


@dataclass(frozen=True)
class Pins:
    """Where wires end."""

    units: Ints
    dx: Ints

    def __getitem__(self, chosen: Any) -> "Pins":
        return Pins(self.units[chosen], self.dx[chosen])

    def at(self, places: Floats | Ints) -> Floats:
        """Given the units' x and y as two rows, the pins' likewise."""
        return np.stack([places[0].take(self.units) + self.dx, places[1].take(self.units)])


class Design:
    def __init__(self, module: dict[str, Any]) -> None:
        self.cells: Cells = module["cells"]
        self.groups = list(_groups(self.cells))
        self.seats = {
            name: Seat(unit, offset)
            for unit, group in enumerate(self.groups)
            for name, offset in group.items()
        }
        firsts = [self.cells[next(iter(group))] for group in self.groups]
        self.kinds = np.array([_kind(cell) for cell in firsts])
        self.fixed = {
            unit: _fixed_tile(cell) for unit, cell in enumerate(firsts) if _kind(cell) == Kind.FIXED
        }
        self.clocks = global_clocks(module)
        self._find_nets()

    def free_tiles(self) -> Ints:
        """The kind of each tile that no fixed unit has, by y and then x."""
        kinds = chip.tile_kinds()
        for x, y in self.fixed.values():
            kinds[y, x] = Kind.FIXED
        return kinds

    def pins(self, cells: list[str]) -> Pins:
        units, offsets = np.array([self.seats[name] for name in cells]).T
        return Pins(units, offsets // CELLS_PER_TILE)

    def _find_nets(self) -> None:
        """Those on general routing: not clocks, not constants, and not within one unit."""
        ends = defaultdict(list)
        for name, cell in self.cells.items():
            for bit in (*bits_of(cell, "output"), *bits_of(cell, "input")):
                ends[bit].append(name)
        nets = [
            cells
            for bit, cells in ends.items()
            if bit not in self.clocks
            and len({self.seats[name].unit for name in cells}) > 1
            and not any(name in _CONSTANTS for name in cells)
        ]
        self.pin_cells = [name for cells in nets for name in cells]
        self.net_pins = self.pins(self.pin_cells)
        self.net_sizes = np.array([len(cells) for cells in nets])
        self.first_pins = np.cumsum([0, *self.net_sizes])
        # A tree that joins n pins is about this much longer than half its bounding box.
        self.net_weights = np.maximum(1, 0.43 * np.sqrt(self.net_sizes))

    def boxes(self, places: Floats | Ints) -> tuple[Floats, Floats]:
        """The least and the greatest x and y of each net."""
        at, starts = self.net_pins.at(places), self.first_pins[:-1]
        return np.minimum.reduceat(at, starts, axis=1), np.maximum.reduceat(at, starts, axis=1)
