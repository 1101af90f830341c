"""Gives every unit a legal site, then improves on that by annealing. anneal.c has the loops."""

import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import cffi
import numpy as np

from ecp5 import FlowError
from ecp5.placer import chip
from ecp5.placer.chip import CELLS_PER_TILE, HEIGHT, WIDTH, Floats, Ints, Kind
from ecp5.placer.room import Room
from ecp5.placer.units import Design, controls
from ecp5.placer.urgency import Urgency

_SOURCE = Path(__file__).with_name("anneal.c")
_LARGEST_NET = 32  # one pin seldom moves the box of a larger net
_LEAST_URGENCY = 0.3
_CROWDING = 12.0  # tiles of wire that an overfull tile costs, for the square of its excess
_STAGES, _SWEEPS = 100, 8
_HOT, _COLD = 1.0, 0.1  # in tiles of wire


class _Layout:
    """The C structure, and the arrays that it points to."""

    def __init__(self, folder: Path) -> None:
        library = folder.resolve() / "anneal.so"
        subprocess.run(
            ["gcc", "-O3", "-shared", "-fPIC", _SOURCE, "-o", library, "-lm"], check=True
        )
        self._ffi = cffi.FFI()
        self._ffi.cdef(_SOURCE.with_suffix(".h").read_text())
        self._code: Any = self._ffi.dlopen(str(library))
        self.fields: Any = self._ffi.new("layout *", {"width": WIDTH, "height": HEIGHT})
        self.arrays: dict[str, Any] = {}

    def share(self, **arrays: Any) -> None:
        for name, values in arrays.items():
            values = np.asarray(values)
            width = {"f": np.float32, "V": None}.get(values.dtype.kind, np.int32)
            self.arrays[name] = np.ascontiguousarray(values, width)
            pointer = self._ffi.cast("void *", self._ffi.from_buffer(self.arrays[name]))
            setattr(self.fields, name, pointer)

    def settle(self, unit: int) -> bool:
        return bool(self._code.settle(self.fields, unit))

    def sweep(self, units: Ints, reach: int, temperature: float) -> None:
        order = self._ffi.from_buffer("int32_t[]", units.astype(np.int32))
        self._code.sweep(self.fields, order, len(units), reach, temperature)


def _by_unit(units: Ints, items: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each unit's items start, and the items, without repeats."""
    units, items = np.divmod(np.unique(units << 32 | items), 1 << 32)
    return np.searchsorted(units, np.arange(count + 1)), items


def _parts(design: Design, room: Room) -> Any:
    numbers: dict[object, int] = defaultdict(lambda: len(numbers))
    rows = []
    for name, area in zip(room.parts, room.areas, strict=True):
        cell = design.cells[name]
        is_register = cell["type"] == "TRELLIS_FF"
        shared = [numbers[signals] for signals in controls(cell)] if is_register else [0, 0]
        rows.append((design.seats[name].offset, is_register, *shared, area))
    return np.array(rows, "i4,i4,i4,i4,f4")


def _describe(layout: _Layout, design: Design, room: Room, urgency: Urgency) -> None:
    count, pins = len(design.groups), design.net_pins
    nets = np.arange(len(design.net_sizes)).repeat(design.net_sizes)
    small = design.net_sizes[nets] <= _LARGEST_NET
    first_nets, unit_nets = _by_unit(pins.units[small], nets[small], count)
    starts, stops = urgency.starts, urgency.stops
    wide = np.array([max(group.values()) > 0 for group in design.groups])
    slots = HEIGHT * WIDTH * CELLS_PER_TILE * 2
    layout.fields.crowding = _CROWDING
    layout.share(
        tile_kinds=design.free_tiles(),
        unit_kinds=design.kinds,
        aligned=wide | (design.kinds != Kind.LOGIC),
        first_parts=np.searchsorted(room.pins.units, np.arange(count + 1)),
        parts=_parts(design, room),
        first_pins=design.first_pins,
        pins=np.c_[pins.units, pins.dx],
        arcs=np.c_[starts.units, starts.dx, stops.units, stops.dx],
        first_nets=first_nets,
        unit_nets=unit_nets,
        net_weights=design.net_weights,
        delays=chip.wire_delay(*np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))),
        occupants=np.full(slots, -1),
        occupant_parts=np.zeros(slots, int),
        loads=np.zeros(HEIGHT * WIDTH),
    )


def _weigh_arcs(layout: _Layout, urgency: Urgency, count: int) -> None:
    arcs = np.flatnonzero(urgency.weights > _LEAST_URGENCY)
    ends = np.r_[urgency.starts.units[arcs], urgency.stops.units[arcs]]
    first_arcs, unit_arcs = _by_unit(ends, np.r_[arcs, arcs], count)
    layout.share(first_arcs=first_arcs, unit_arcs=unit_arcs, arc_weights=urgency.weights)


def refine(
    design: Design, room: Room, urgency: Urgency, places: Floats, seed: int, folder: Path
) -> Ints:
    """The x, y and logic cell of each unit, as three rows."""
    layout = _Layout(folder)
    _describe(layout, design, room, urgency)
    layout.fields.random = seed
    layout.share(sites=np.c_[places.T.round().astype(int), 0 * design.kinds])
    sites: Ints = layout.arrays["sites"].T

    movable = np.flatnonzero(design.kinds != Kind.FIXED)
    sizes = np.diff(layout.arrays["first_parts"])
    for unit in movable[np.argsort(-sizes[movable], kind="stable")]:
        if not layout.settle(unit):
            raise FlowError(f"the chip has no site left for {next(iter(design.groups[unit]))}")

    hard = np.flatnonzero(design.kinds > Kind.LOGIC)
    for stage, temperature in enumerate(np.geomspace(_HOT, _COLD, _STAGES)):
        urgency.update(sites, settling=stage > _STAGES / 2)
        _weigh_arcs(layout, urgency, len(design.groups))
        nearby = movable[np.lexsort(sites[:2, movable])]  # neighbours in turn suit the cache
        for reach in (6, 3, *[2, 1] * (_SWEEPS // 2 - 1)):
            layout.sweep(nearby, reach, temperature)
        for reach in (4, 16, 64):  # their sites are few and far apart, so most tries miss
            layout.sweep(hard.repeat(5 * reach), reach, temperature)
    urgency.update(sites)
    return sites.copy()
