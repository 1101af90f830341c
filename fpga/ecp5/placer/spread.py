"""Rough placement. Wires pull units together, and units repel each other like electric charges.

The method is ePlace's (Lu and others, 2015). Springs draw hard blocks to their sites.
"""

from collections.abc import Mapping

import numpy as np
from scipy import fft
from scipy.optimize import linear_sum_assignment

from ecp5 import FlowError
from ecp5.placer import chip
from ecp5.placer.chip import HEIGHT, WIDTH, Floats, Ints, Kind
from ecp5.placer.room import Room
from ecp5.placer.units import Design, Pins
from ecp5.placer.urgency import Urgency

_BLUR = 0.7  # in tiles
_STEPS = 700
_LIMITS = np.array([[WIDTH - 2.0], [HEIGHT - 2.0]])


def _by_unit(units: Ints, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(units, values, count), float)


class _Field:
    """Logic is charge, and its tiles are the opposite. Fillers, with no wires, take spare room."""

    def __init__(self, room: Room, first_filler: int) -> None:
        self._room = room
        self._tiles = chip.tile_kinds() == Kind.LOGIC
        self.fillers = int(2 * room.spare)
        fillers, logic = first_filler + np.arange(self.fillers), room.pins[room.is_logic]
        self._pins = Pins(np.r_[logic.units, fillers], np.r_[logic.dx, 0 * fillers])
        waves = np.add.outer(*((np.pi * np.arange(n) / n) ** 2 for n in (HEIGHT, WIDTH)))
        self._kernel = np.exp(-waves * _BLUR**2 / 2) / np.where(waves, waves, np.inf)

    def push(self, places: Floats) -> tuple[Floats, Floats]:
        """The energy's gradient, and the charge, of each unit."""
        room, count = self._room, places.shape[1]
        charges = np.r_[room.areas[room.is_logic], np.full(self.fillers, room.spare / self.fillers)]
        at = self._pins.at(places).clip(1, _LIMITS)
        x, y = at.astype(int)
        east, south = at[0] - x, at[1] - y
        tiles = y * WIDTH + x + np.array([[0], [1], [WIDTH], [WIDTH + 1]])
        shares = charges * np.stack(
            [(1 - east) * (1 - south), east * (1 - south), (1 - east) * south, east * south]
        )
        density = np.bincount(tiles.ravel(), shares.ravel(), HEIGHT * WIDTH).reshape(HEIGHT, WIDTH)
        potential = fft.idctn(fft.dctn(density - self._tiles) * self._kernel)
        forces = [(slope.take(tiles) * shares).sum(axis=0) for slope in np.gradient(potential)]
        gradient = np.stack([_by_unit(self._pins.units, force, count) for force in forces[::-1]])
        return gradient, _by_unit(self._pins.units, charges, count)


def _pull(
    design: Design, urgency: Urgency, places: Floats, softness: float
) -> tuple[Floats, Floats]:
    """The gradient of smoothed wire length and delay, and the weight of wires, on each unit."""
    pins, sizes, starts = design.net_pins, design.net_sizes, design.first_pins[:-1]
    at = pins.at(places).astype(np.float32) / np.float32(softness)
    forces = np.zeros_like(at)
    for sign in (1, -1):
        edge = np.maximum.reduceat(sign * at, starts, axis=1).repeat(sizes, axis=1)
        nearness = np.exp(np.maximum(sign * at - edge, -30))
        scale = sign * design.net_weights / np.add.reduceat(nearness, starts, axis=1)
        forces += nearness * scale.astype(np.float32).repeat(sizes, axis=1)

    urgent = np.flatnonzero(urgency.weights > 0.2)
    first, second = urgency.starts[urgent], urgency.stops[urgent]
    weights = chip.NANOSECONDS_PER_TILE * urgency.weights[urgent]
    tension = weights * np.tanh((first.at(places) - second.at(places)) / (2 * softness))
    units, count = np.r_[pins.units, first.units, second.units], places.shape[1]
    gradient = [_by_unit(units, row, count) for row in np.hstack([forces, tension, -tension])]
    stiffness = np.r_[(2 * design.net_weights / sizes).repeat(sizes), weights, weights]
    return np.stack(gradient), _by_unit(units, stiffness, count)


def _nearest_sites(design: Design, places: Floats) -> Floats:
    """`places`, with the hard blocks on the sites that move them least."""
    seated, tiles = places.copy(), design.free_tiles()
    for kind in (Kind.RAM, Kind.MULTIPLIER):
        units, sites = np.flatnonzero(design.kinds == kind), np.stack(np.where(tiles == kind)[::-1])
        if len(units) > sites.shape[1]:
            raise FlowError(f"the chip has too few sites of the kind {kind.name}")
        distances = ((places[:, units, None] - sites[:, None]) ** 2).sum(axis=0)
        seated[:, units] = sites[:, linear_sum_assignment(distances)[1]]
    return seated


def spread(
    design: Design, room: Room, urgency: Urgency, homes: Mapping[str, list[int]], seed: int
) -> Floats:
    """The x and y of each unit, as two rows. Hard blocks are on their sites."""
    units, random = len(design.groups), np.random.default_rng(seed)
    field = _Field(room, units)
    places = random.uniform(1, _LIMITS, (2, units + field.fillers))
    places[:, :units] = random.normal(_LIMITS / 2, 1, (2, units))
    hard, homed, movable = np.zeros((3, places.shape[1]), bool)
    hard[:units], movable[:] = design.kinds > Kind.LOGIC, True
    for block, home in homes.items():
        own = [seat.unit for name, seat in design.seats.items() if block in name]
        places[:, own], homed[own] = random.normal(np.c_[home], 1, (2, len(own))), True
    for unit, tile in design.fixed.items():
        places[:, unit], movable[unit] = tile, False
    start, velocity = places, np.zeros_like(places)

    for step, strength in enumerate(np.geomspace(3e-3, 10, _STEPS)):
        progress = step / _STEPS
        softness = 6 * 0.1**progress
        gradient, stiffness = _pull(design, urgency, places, softness)
        push, charges = field.push(places)
        if step % 5 == 0:
            sites = _nearest_sites(design, places)
        springs = hard * 100**progress
        tethers = homed * 0.05 * max(0, 1 - progress / 0.6)
        gradient += strength * push + springs * (places - sites) + tethers * (places - start)
        stiffness = stiffness / (2 * softness) + 3 * strength * charges + springs + tethers
        velocity = (0.9 * velocity - 0.5 * gradient / (stiffness + 1e-12)).clip(-2, 2)
        places = np.where(movable, (places + velocity).clip(1, _LIMITS), places)

        if progress > 0.4 and step % 5 == 0:
            urgency.update(places)
        if 0.65 < progress < 0.9 and step % 20 == 0:
            room.ease(places)
    return _nearest_sites(design, places)[:, :units]
