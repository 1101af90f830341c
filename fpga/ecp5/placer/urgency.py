"""How much wire each connection is worth spending to make it a nanosecond faster.

Every path's end has a price, which rises while the path is late and falls while it is early. The
price flows back along the latest signals, so a wire that many late paths share gets all of theirs.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ecp5.placer import chip
from ecp5.placer.chip import Floats, Ints
from ecp5.placer.units import Design
from ecp5.timing import CLOCK_PORTS, Delays, Pin

_MARGIN = 0.8  # of each period: the router's detours take the rest
_RIVALRY = 0.2  # nanoseconds within which an earlier signal takes a share of the price
_LEAST_PRICE, _GREATEST_PRICE = 0.02, 300.0
_PACE = 3
_MEMORY = 0.85  # the share of a weight that one update keeps


class Goals(NamedTuple):
    """In nanoseconds."""

    periods: Mapping[str, float]  # by the name of the clock's net
    pins: Mapping[str, float]  # the budgets of `inputs` and `outputs`, on the slowest clock


class Urgency:
    def __init__(self, design: Design, delays: Delays, goals: Goals) -> None:
        periods = {bit: goals.periods[name] for bit, name in design.clocks.items()}
        pins = goals.pins
        nodes: dict[Pin, int] = defaultdict(lambda: len(nodes))
        wires = [(source, sink) for sink, (source, _) in delays.wires.items()]
        wires = [(source, sink) for source, sink in wires if sink[1] not in CLOCK_PORTS]
        edges = [(nodes[source], nodes[sink], 0.0) for source, sink in wires]
        launches, ends = {}, {}
        for (cell, output), arcs in delays.arcs.items():
            for port, delay in arcs:
                if port in CLOCK_PORTS:
                    launches[nodes[cell, output]] = delay
                else:
                    edges.append((nodes[cell, port], nodes[cell, output], delay))
        for (cell, port), (clock, setup) in delays.setups.items():
            if period := periods.get(design.cells[cell]["connections"][clock][0]):
                ends[nodes[cell, port]] = setup, period
        for (cell, port), node in nodes.items():
            if pins and design.cells[cell]["type"] == "TRELLIS_IO":
                if port == "O":
                    launches[node] = _MARGIN * (max(periods.values()) - pins["inputs"])
                elif port == "I":
                    ends[node] = 0.0, pins["outputs"]

        sources, sinks, self._delays = np.array(edges).T
        self._sources, self._sinks = sources.astype(int), sinks.astype(int)
        self._launches = np.full(len(nodes), -100.0)  # so that constants are never late
        self._launches[[*launches]] = [*launches.values()]
        self._ends = np.array([*ends])
        self._setups, self._periods = np.array([*ends.values()]).T
        self._levels = self._find_levels()
        self._prices = np.full(len(ends), _LEAST_PRICE)

        starts, stops = (design.pins([wire[end][0] for wire in wires]) for end in (0, 1))
        self._routed = np.flatnonzero(starts.units != stops.units)
        self.starts, self.stops = starts[self._routed], stops[self._routed]
        fan_outs = np.bincount(self._sources)[self._sources[self._routed]]
        self._loading = chip.NANOSECONDS_PER_DOUBLING * np.log2(fan_outs)
        self.weights: Floats = np.zeros(len(self._routed))
        self.worst = 0.0  # the latest path, as a share of its period

    def _find_levels(self) -> list[Ints]:
        """Groups the edges so that each group needs only those before it."""
        levels, left = [], np.arange(len(self._sinks))
        while len(left):
            awaited = np.zeros(len(self._launches), bool)
            awaited[self._sinks[left]] = True
            ready = ~awaited[self._sources[left]]
            if not ready.any():  # a loop, which only a PLL's feedback makes
                break
            levels.append(left[ready])
            left = left[~ready]
        return levels

    def update(self, places: Floats | Ints, *, settling: bool = False) -> None:
        """While `settling`, no price falls, or a path could end on the late side of a swing."""
        spans = self.starts.at(places) - self.stops.at(places)
        self._delays[self._routed] = chip.wire_delay(*spans) + self._loading
        arrivals = self._launches.copy()
        for level in self._levels:
            through = arrivals[self._sources[level]] + self._delays[level]
            np.maximum.at(arrivals, self._sinks[level], through)
        lateness = (arrivals[self._ends] + self._setups) / self._periods
        self.worst = float(lateness.max())
        self._prices *= np.exp(_PACE * np.clip(lateness - _MARGIN, 0 if settling else -0.04, 0.25))
        self._prices = self._prices.clip(_LEAST_PRICE, _GREATEST_PRICE)

        lead = arrivals[self._sinks] - arrivals[self._sources] - self._delays
        shares = np.exp(-lead.clip(0, 5) / _RIVALRY)
        shares /= np.bincount(self._sinks, shares)[self._sinks]
        flows = np.zeros(len(arrivals))
        flows[self._ends] = self._prices
        for level in reversed(self._levels):
            np.add.at(flows, self._sources[level], flows[self._sinks[level]] * shares[level])
        latest = (flows[self._sinks] * shares)[self._routed]
        self.weights = _MEMORY * self.weights + (1 - _MEMORY) * latest
