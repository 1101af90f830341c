"""The slowest path into every register, from the delays that nextpnr writes as SDF.

nextpnr decides whether timing is met, but shows one path for each clock. A route takes too long
to fix paths one at a time, so this finds them all.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ecp5.names import blocks_of, owner_of

Pin = tuple[str, str]

CLOCK_PORTS = ("CLK", "CLK0", "CLKA", "CLKB", "WCK")


@dataclass(frozen=True)
class Arrival:
    """The latest signal at a pin. Times are in nanoseconds, from the edge at the clock's source."""

    start: str
    time: float
    routing: float = 0.0
    levels: int = 0


@dataclass(frozen=True)
class TimedPath:
    clock: str
    arrival: Arrival
    end: Pin
    period: float  # the shortest that this path allows


def _longest(triple: str) -> float:
    return float(triple.strip("()").split(":")[2]) / 1000


def _pin(text: str) -> Pin:
    cell, _, port = text.rpartition("/")
    return cell, port


class Delays:
    def __init__(self, sdf: Path) -> None:
        self.wires: dict[Pin, tuple[Pin, float]] = {}
        self.arcs: dict[Pin, list[tuple[str, float]]] = defaultdict(list)
        self.setups: dict[Pin, tuple[str, float]] = {}
        self._arrivals = cache(self._find_arrivals)
        cell = ""
        with sdf.open() as lines:
            for line in lines:
                match line.replace("\\", "").split():
                    case ["(INTERCONNECT", source, sink, delay, _]:
                        self.wires[_pin(sink)] = _pin(source), _longest(delay)
                    case ["(INSTANCE", name]:
                        cell = name[:-1]
                    case ["(IOPATH", source, sink, delay, _]:
                        self.arcs[cell, sink].append((source, _longest(delay)))
                    case ["(SETUPHOLD", _, port, _, clock, setup, _]:
                        self.setups[cell, port[:-1]] = clock[:-1], _longest(setup)

    def _clock_at(self, pin: Pin) -> tuple[str, float]:
        """The buffer that drives a clock pin, and the delay from it."""
        (buffer, _), delay = self.wires.get(pin, (("", ""), 0.0))
        return buffer, delay

    def _find_arrivals(self, output: Pin) -> dict[str, Arrival]:
        """The latest arrival at a cell's output from each clock."""
        cell, latest = output[0], dict[str, Arrival]()
        for port, delay in self.arcs.get(output, ()):
            if port in CLOCK_PORTS:
                clock, skew = self._clock_at((cell, port))
                candidates = [(clock, Arrival(cell, skew + delay))]
            else:
                # A carry chain is one level, however long.
                candidates = list(self._through((cell, port), delay, port != "FCI"))
            for clock, arrival in candidates:
                if clock not in latest or arrival.time > latest[clock].time:
                    latest[clock] = arrival
        return latest

    def _through(self, pin: Pin, delay: float, levels: int) -> Iterator[tuple[str, Arrival]]:
        if pin in self.wires:
            source, wire = self.wires[pin]
            for clock, at in self._arrivals(source).items():
                time = at.time + wire + delay
                yield clock, Arrival(at.start, time, at.routing + wire, at.levels + levels)

    def paths(self) -> list[TimedPath]:
        """Those that begin and end on one clock, slowest first."""
        found = []
        for end, (clock_port, setup) in self.setups.items():
            clock, skew = self._clock_at((end[0], clock_port))
            if arrival := dict(self._through(end, setup, 0)).get(clock):
                found.append(TimedPath(clock, arrival, end, arrival.time - skew))
        return sorted(found, key=lambda path: -path.period)


def block_clocks(paths: Iterable[TimedPath]) -> dict[str, float]:
    """The MHz that each block allows, given paths from the slowest down."""
    clocks: dict[str, float] = {}
    for path in paths:
        for block in blocks_of(path.end[0]):
            clocks.setdefault(block, 1000 / path.period)
    return clocks


def _family(cell: str) -> str:
    """The same for every bit of a register, and for its twins in repeated blocks."""
    return re.sub(r"\d+", "", owner_of(cell))


def worst_paths(paths: Iterable[TimedPath], mhz: float) -> list[str]:
    """One entry for each family of paths, given them from the slowest down."""
    families = defaultdict(list)
    for path in paths:
        families[_family(path.arrival.start), _family(path.end[0])].append(path)
    entries = []
    for family in families.values():
        worst, arrival = family[0], family[0].arrival
        failing = sum(path.period > 1000 / mhz for path in family)
        entries.append(
            f"{1000 / worst.period:6.1f} MHz  {arrival.levels} levels, {arrival.routing:.1f} of "
            f"{worst.period:.1f} ns in wires, {failing} failing\n"
            f"    from {owner_of(arrival.start)}\n"
            f"    to   {owner_of(worst.end[0])} ({worst.end[1]})"
        )
    return entries
