"""The placer, on packed netlists made up here. test_flow.py has nextpnr judge it on a real one."""

import itertools
import random
from collections import defaultdict

import numpy as np
import pytest

from ecp5 import FlowError, placer
from ecp5.placer import chip
from ecp5.placer.urgency import Goals
from ecp5.timing import Delays

CLOCK, SIDE = 1, 12
OUTPUTS = ("F", "FCO", "Q", "O", "DOA0", "P0")


class Netlist:
    def __init__(self):
        self.cells, self.signals = {}, defaultdict(itertools.count(CLOCK + 1).__next__)

    def add(self, name, kind, bel=None, **ports):
        connections = {port: [self.signals[signal]] for port, signal in ports.items()}
        if kind == "TRELLIS_FF":
            connections["CLK"] = [CLOCK]
        self.cells[name] = {
            "type": kind,
            "parameters": {},
            "attributes": {"BEL": bel} if bel else {},
            "connections": connections,
            "port_directions": {p: "output" if p in OUTPUTS else "input" for p in connections},
        }

    def sdf(self):
        drivers, readers = {}, []
        for name, cell in self.cells.items():
            yield f"(INSTANCE {name})"
            for port, (bit,) in cell["connections"].items():
                if port in OUTPUTS:
                    drivers[bit] = f"{name}/{port}"
                    inputs = ["CLK"] if port == "Q" else set(cell["connections"]) - set(OUTPUTS)
                    yield from (f"(IOPATH {i} {port} (0:0:200) (0:0:200))" for i in sorted(inputs))
                elif port != "CLK":
                    readers.append((bit, f"{name}/{port}"))
                    if cell["type"] == "TRELLIS_FF":
                        yield f"(SETUPHOLD (posedge {port}) (posedge CLK) (0:0:0) (0:0:0))"
        for bit, pin in readers:
            if bit in drivers:
                yield f"(INTERCONNECT {drivers[bit]} {pin} (0:0:0) (0:0:0))"

    def place(self, folder, seed=1, period=10.0, homes=None):
        """Each cell's site."""
        (folder / "packed.sdf").write_text("\n".join(self.sdf()))
        clock = {"bits": [CLOCK], "attributes": {"ECP5_IS_GLOBAL": "1"}}
        module = {"cells": self.cells, "netnames": {"clock": clock}}
        goals = Goals({"clock": period}, {})
        placer.place(module, Delays(folder / "packed.sdf"), goals, homes or {}, seed, folder)
        return {name: cell["attributes"]["BEL"] for name, cell in self.cells.items()}


def mesh():
    """Each node reads its neighbours. The rest are one of each thing with rules of its own."""
    netlist, draw = Netlist(), random.Random(1)
    for x, y in draw.sample([*itertools.product(range(SIDE), repeat=2)], SIDE**2):
        netlist.add(f"mesh.lut{x}_{y}", "TRELLIS_COMB", A=(x - 1, y), B=(x, y - 1), F=(x, y, "F"))
        controls = {"CE": ("enable", draw.randrange(3)), "LSR": ("reset", draw.randrange(2))}
        netlist.add(f"mesh.ff{x}_{y}", "TRELLIS_FF", DI=(x, y, "F"), Q=(x, y), **controls)
    for bit in range(20):
        carries = {"FCI": ("carry", bit), "FCO": ("carry", bit + 1)}
        netlist.add(f"adder{bit}", "TRELLIS_COMB", A=(0, bit % SIDE), **carries)
    netlist.add("ram", "DP16KD", ADA0=(0, 0), DOA0="read")
    netlist.add("multiplier", "MULT18X18D", A0="read")
    netlist.add("pinned", "MULT18X18D", bel="X4/Y10/MULT18_0", A0="read")
    return netlist


def distance(sites, one, other):
    return np.abs(np.subtract(chip.tile_of(sites[one]), chip.tile_of(sites[other]))).sum()


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    return mesh().place(tmp_path_factory.mktemp("placer"))


def test_every_cell_has_a_site_of_its_own_kind(sites):
    assert len(set(sites.values())) == len(sites)
    kinds = chip.tile_kinds()
    for name, site in sites.items():
        x, y = chip.tile_of(site)
        hard = {"ram": "RAM", "multiplier": "MULTIPLIER", "pinned": "MULTIPLIER"}
        assert kinds[y, x] == chip.Kind[hard.get(name, "LOGIC")]
    assert sites["pinned"] == "X4/Y10/MULT18_0"


def test_a_register_sits_behind_its_lut_and_shares_its_neighbours_controls(sites):
    shared = defaultdict(set)
    for name, cell in mesh().cells.items():
        if cell["type"] == "TRELLIS_FF":
            assert sites[name] == sites[name.replace("ff", "lut")].replace(".K", ".FF")
            shared[sites[name].partition("/SLICE")[0]].update(cell["connections"]["LSR"])
            shared[sites[name].partition(".")[0]].update(cell["connections"]["CE"])
    assert {len(signals) for signals in shared.values()} == {1}
    assert len(shared) < 1.5 * SIDE**2  # so some do share


def test_a_carry_chain_runs_east_without_a_gap(sites):
    x, y = chip.tile_of(sites["adder0"])
    cells = itertools.product(range(x, x + 3), "ABCD", (0, 1))
    expected = [f"X{column}/Y{y}/SLICE{letter}.K{lut}" for column, letter, lut in cells]
    assert [sites[f"adder{bit}"] for bit in range(20)] == expected[:20]


def test_neighbours_end_up_close(sites):
    pairs = itertools.product(range(1, SIDE), range(SIDE))
    spans = [distance(sites, f"mesh.ff{x - 1}_{y}", f"mesh.lut{x}_{y}") for x, y in pairs]
    assert np.mean(spans) < 1.2


def test_the_seed_decides_the_result(sites, tmp_path):
    assert mesh().place(tmp_path) == sites
    assert mesh().place(tmp_path, seed=2) != sites


@pytest.mark.parametrize(("period", "near"), [(100.0, "east"), (2.0, "west")])
def test_a_late_path_outweighs_shorter_wires(tmp_path, period, near):
    netlist = Netlist()
    netlist.add("west", "MULT18X18D", bel="X4/Y34/MULT18_0", CLK0="clock", P0="product")
    netlist.add("register", "TRELLIS_FF", M="product", Q="held", CE="enable")
    netlist.add("east", "MULT18X18D", bel="X114/Y34/MULT18_0", A0="held", A1="enable")
    sites = netlist.place(tmp_path, period=period)
    assert distance(sites, "register", near) < 20


def test_a_design_that_cannot_fit_is_refused(tmp_path):
    netlist = mesh()
    for number in range(len(chip.HARD_BLOCKS[chip.Kind.RAM])):
        netlist.add(f"ram{number}", "DP16KD", ADA0="read")
    with pytest.raises(FlowError, match="too few sites"):
        netlist.place(tmp_path)


def test_a_port_without_a_pin_is_refused(tmp_path):
    netlist = mesh()
    netlist.add("port", "TRELLIS_IO", I="read")
    with pytest.raises(FlowError, match="needs one in the LPF file"):
        netlist.place(tmp_path)
