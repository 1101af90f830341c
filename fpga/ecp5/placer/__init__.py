"""A placer for the ECP5-85F, between nextpnr's packer and its router.

nextpnr's own placers pack logic as tightly as it fits. Keccak and the sieve need more wires than
that leaves, and do not route. This one gives each cell room for its pins.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecp5.placer import chip
from ecp5.placer.chip import Ints, Kind
from ecp5.placer.detailed import refine
from ecp5.placer.room import Room
from ecp5.placer.spread import spread
from ecp5.placer.units import Design
from ecp5.placer.urgency import Goals, Urgency
from ecp5.timing import Delays


def _lock(design: Design, sites: Ints) -> None:
    for name, (unit, offset) in design.seats.items():
        if (kind := Kind(design.kinds[unit])) != Kind.FIXED:
            cell, (x, y, first) = design.cells[name], sites[:, unit].tolist()
            # Not NEXTPNR_BEL: nextpnr binds that before it knows which LUTs' inputs may be swapped.
            cell["attributes"]["BEL"] = chip.bel_name(cell["type"], kind, x, y, first + offset)


def place(
    module: dict[str, Any],
    delays: Delays,
    goals: Goals,
    homes: Mapping[str, list[int]],
    seed: int,
    folder: Path,
) -> float:
    """Locks every cell of a packed netlist to a site. A block in `homes` starts at that x and y.

    Returns an estimate of the latest path, as a share of its clock's period.
    """
    design = Design(module)
    room, urgency = Room(design), Urgency(design, delays, goals)
    places = spread(design, room, urgency, homes, seed)
    sites = refine(design, room, urgency, places, seed, folder)
    _lock(design, sites)
    return urgency.worst
