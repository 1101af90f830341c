"""How much of a tile each cell is given. Wires run out before logic does, so pins take room."""

from collections import Counter

import numpy as np
from scipy.ndimage import gaussian_filter

from ecp5 import FlowError
from ecp5.placer import chip
from ecp5.placer.chip import CELLS_PER_TILE, HEIGHT, WIDTH, Floats, Ints, Kind
from ecp5.placer.units import Design

_PINS_PER_TILE = 26
_TRACKS = 42  # each way through a tile, of 84: what the router fills without long detours


def _traffic(design: Design, places: Floats | Ints) -> Floats:
    """The wires through each tile, across and down, if every net fills its box evenly."""
    low, high = (corner.round().astype(int) for corner in design.boxes(places))
    spans = high - low
    maps = np.zeros((2, HEIGHT + 1, WIDTH + 1))
    for way in (0, 1):
        share = design.net_weights * spans[way] / (spans + 1).prod(axis=0)
        for x, y, sign in (
            (low[0], low[1], 1),
            (high[0] + 1, low[1], -1),
            (low[0], high[1] + 1, -1),
            (high[0] + 1, high[1] + 1, 1),
        ):
            np.add.at(maps[way], (y.clip(0, HEIGHT), x.clip(0, WIDTH)), sign * share)
    return maps.cumsum(axis=1).cumsum(axis=2)[:, :HEIGHT, :WIDTH]


class Room:
    """A part is a cell that fills a site."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self.parts = [
            name
            for name, seat in design.seats.items()
            if design.kinds[seat.unit] != Kind.FIXED
            and design.cells[name]["type"] != "TRELLIS_RAMW"  # two idle LUTs hold its place
        ]
        self.pins = design.pins(self.parts)
        self.is_logic = design.kinds[self.pins.units] == Kind.LOGIC
        wired = Counter(design.pin_cells)
        areas = np.array([wired[name] for name in self.parts]) / _PINS_PER_TILE
        fed = ["DI" in design.cells[name]["connections"] for name in self.parts]
        areas = np.where(fed, areas, areas.clip(1 / CELLS_PER_TILE))
        self.areas: Floats = np.where(self.is_logic, areas, 0)
        if self.spare < 1:
            raise FlowError("the chip has too little room for this design's logic")

    @property
    def spare(self) -> float:
        return float((chip.tile_kinds() == Kind.LOGIC).sum() - self.areas.sum())

    def ease(self, places: Floats) -> None:
        """Grows the logic where wires crowd, into at most a quarter of the spare room."""
        crowding = gaussian_filter(_traffic(self._design, places).max(axis=0), 2) / _TRACKS
        x, y = self.pins.at(places).round().astype(int)
        growth = (crowding[y, x.clip(0, WIDTH - 1)] - 1).clip(0, 0.15) * self.areas
        self.areas += growth * self.spare / max(self.spare, 4 * growth.sum())
