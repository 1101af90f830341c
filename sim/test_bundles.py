"""The bundle engines, against the outside vectors and the portable C screen."""

import random
from dataclasses import replace

import cocotb
import pytest

from _keysieve.spec import bundle
from harness import Bench, parameter, simulate
from harness.ecp5_cells import with_hard_blocks
from keysieve import ring
from support import ROOT, screens
from support.searches import words_of

ROUND_CYCLES = bundle.SLOTS
LEAST_TESTS_PER_CYCLE = 0.95
TOP = 2**bundle.VALUE_BITS - 1


def soak(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


@pytest.mark.parametrize(
    ("engines", "dies", "width", "trapdoors"),
    [(11, 2, 512, 4), soak(1, 1, 256, 4), soak(2, 1, 64, 32), soak(3, 1, 128, 8)],
)
def test_bundles(engines, dies, width, trapdoors):
    """Eleven engines give each die two clusters, and the collector a queue of each kind."""
    simulate(__file__, "bundles", ENGINES=engines, DIES=dies, WIDTH=width, TRAPDOORS=trapdoors)


def with_ultrascale_cells(design):
    return replace(design, sources=(*design.sources, ROOT / "sim/netlist/ultrascale_cells.v"))


@pytest.mark.parametrize(
    ("target", "prepare", "width", "trapdoors"),
    [("ecp5", with_hard_blocks, 64, 32), soak("ultrascale", with_ultrascale_cells, 512, 4)],
)
def test_bundles_of_vendor_cells(target, prepare, width, trapdoors):
    """As the boards build them, on our models of the multipliers and RAMs."""
    shape = {"ENGINES": 1, "WIDTH": width, "TRAPDOORS": trapdoors}
    simulate(__file__, "bundles", prepare=prepare, TARGET=target, **shape)


class Screen:
    def __init__(self, dut, stalls):
        self.dut, self.width = dut, int(parameter("WIDTH"))
        self.engines = int(parameter("ENGINES"))
        self.capacity = self.engines * int(parameter("TRAPDOORS"))
        self.bench = Bench(dut, stalls)
        self.trapdoors, self.bodies = map(self.bench.source, ("trapdoors", "bodies"))
        self.candidates = self.bench.sink("candidates")
        dut.exact.value = dut.clear.value = dut.restart.value = 0

    async def load_packed(self, trapdoors):
        await self.bench.pulse(self.dut.clear)
        await self.bench.wait(1)
        self.trapdoors.send(words_of(b"".join(trapdoors), self.width))
        await self.bench.until(lambda: self.dut.trapdoorCount.value == len(trapdoors))

    async def load(self, trapdoors):
        await self.load_packed([*map(screens.for_card, trapdoors)])

    async def scan(self, bodies, exact=False):
        self.dut.exact.value = exact
        await self.bench.pulse(self.dut.restart)
        await self.bench.wait(1)
        self.bodies.send(words_of(b"".join(bodies), self.width))
        return await self.results(len(bodies))

    async def results(self, bodies):
        await self.bench.until(lambda: self.dut.finished.value == bodies)
        fields = ("bundle", "trapdoor", "slot", "distance", "sure")
        return [tuple(item[field] for field in fields) for item in self.candidates.items]


async def start(dut, stalls):
    screen = Screen(dut, stalls)
    await screen.bench.reset(1)
    return screen


@cocotb.test()
async def outside_vectors(dut):
    """Ties, distances at the bound, stored values of q or more, and A = 0."""
    screen = await start(dut, stalls=0.1)
    trapdoors, bodies, rows = screens.outside_cases()
    await screen.load(trapdoors)
    assert await screen.scan(bodies, exact=True) == rows
    passing = [row for row in rows if 4 * row[3] <= row[4] + 44]
    assert 0 < len(passing) < len(rows)
    assert await screen.scan(bodies) == passing


@cocotb.test()
async def full_and_uneven_loads(dut):
    screen = await start(dut, stalls=0.3)
    for count in (screen.capacity, 1, screen.capacity - 1, screen.engines + 1):
        trapdoors, bodies = screens.random_trapdoors(count), screens.random_bodies(2)
        await screen.load(trapdoors)
        expected = screens.by_the_library(trapdoors, bodies, exact=True)
        assert await screen.scan(bodies, exact=True) == expected


@cocotb.test()
async def trapdoors_wait_for_a_scan_and_for_room(dut):
    screen = await start(dut, stalls=0)
    trapdoors, bodies = screens.random_trapdoors(screen.capacity + 1), screens.random_bodies(2)
    dut.exact.value = 1

    def offer(source, items):
        source.send(words_of(b"".join(items), screen.width))

    offer(screen.bodies, bodies[:1])
    offer(screen.trapdoors, map(screens.for_card, trapdoors[:2]))
    await screen.trapdoors.drained()
    await screen.bench.wait(10)
    offer(screen.trapdoors, map(screens.for_card, trapdoors[2:]))
    await screen.bench.until(lambda: dut.trapdoorCount.value == screen.capacity)
    offer(screen.bodies, bodies[1:])
    expected = screens.by_the_library(trapdoors[:-1], bodies, exact=True)
    assert await screen.results(2) == [row for row in expected if row[0] == 1 or row[1] < 2]
    assert dut.trapdoors_valid.value and not dut.trapdoors_ready.value


def holding(trapdoor, a):
    """A body whose slot 77 has exactly the pair's fingerprint, and the row that it must give."""
    fingerprint, sure = screens.fingerprint_of(trapdoor, a)
    opposite = bytes(byte ^ 0xFF for byte in fingerprint)
    body = screens.packed(a) + opposite * 77 + fingerprint + opposite * 50
    return body, (77 if sure else 0, 0, sure)


@cocotb.test()
async def values_at_the_ends_of_their_ranges(dut):
    """The largest sums and products, and points on both sides of 0 and of each bit that counts."""
    screen = await start(dut, stalls=0)
    edges = [(step * 2**19 - below) % bundle.Q for step in range(32) for below in (0, 1)]
    one = [2**17] * bundle.N
    pairs = [(one, ring.forward("peks-2048", random.choices(edges, k=bundle.N))) for _ in range(3)]
    largest, extremes = [TOP] * bundle.N, [0, 1, 2**14 - 1, bundle.Q - 1, bundle.Q, TOP]
    pairs += [(largest, largest), (largest, [0] * bundle.N)]
    pairs += [(largest, [TOP * (i >> bit & 1) for i in range(bundle.N)]) for bit in (0, 3, 10)]
    pairs += [[random.choices(extremes, k=bundle.N) for _ in range(2)] for _ in range(2)]
    for trapdoor, a in pairs:
        body, nearest = holding(trapdoor, a)
        await screen.load_packed([screens.packed(trapdoor)])
        assert await screen.scan([body]) == [(0, 0, *nearest)]


@cocotb.test()
async def a_stalled_output_loses_nothing(dut):
    screen = await start(dut, stalls=0)
    trapdoors = screens.random_trapdoors(min(screen.capacity, 4 * screen.engines))
    bodies = screens.zero_bodies(14)
    await screen.load(trapdoors)
    screen.candidates.stalls = 1
    scanning = cocotb.start_soon(screen.scan(bodies))
    await screen.bench.wait(20 + len(words_of(b"".join(bodies), screen.width)))
    assert not dut.bodies_ready.value and dut.bodies_valid.value
    screen.candidates.stalls = 0.8
    assert await scanning == [(b, t, 0, 0, 0) for b in range(14) for t in range(len(trapdoors))]


@cocotb.test()
async def each_engine_makes_a_test_a_cycle(dut):
    screen = await start(dut, stalls=0)
    rounds = int(parameter("TRAPDOORS"))
    # Receiving the first body and draining the pipeline take up to 14 rounds, whatever the length.
    bodies = screens.random_bodies(1) * (320 // rounds)
    await screen.load(screens.random_trapdoors(1) * screen.capacity)
    before = screen.bench.cycle
    await screen.scan(bodies)
    rate = len(bodies) * rounds * ROUND_CYCLES / (screen.bench.cycle - before)
    cocotb.log.info(f"tests a cycle for each engine: {rate:.3f}")
    assert rate >= LEAST_TESTS_PER_CYCLE


@cocotb.test()
async def a_reset_at_any_cycle_leaves_no_trace(dut):
    screen = await start(dut, stalls=0.05)
    trapdoors = screens.random_trapdoors(screen.engines + 1)
    bodies = screens.zero_bodies(1) + screens.random_bodies(1)
    expected = screens.by_the_library(trapdoors, bodies, exact=True)

    async def search():
        await screen.load(trapdoors)
        return await screen.scan(bodies, exact=True)

    before = screen.bench.cycle
    assert await search() == expected
    cycles = screen.bench.cycle - before
    for _ in range(5):
        doomed = cocotb.start_soon(search())
        await screen.bench.wait(random.randrange(2, cycles - ROUND_CYCLES * 4))
        doomed.cancel()
        dut.clear.value = dut.restart.value = 0
        await screen.bench.reset(1)
        assert await search() == expected
