import random

import cocotb
import pytest

from _keysieve.spec.rlizard import TERM_NEGATIVE
from harness import Bench, parameter, simulate
from keysieve import ring


@pytest.mark.parametrize(
    ("lanes", "width"), [(16, 12), pytest.param(2, 9, marks=pytest.mark.soak), (32, 5)]
)
def test_ternary(lanes, width):
    simulate(__file__, "ternary", LANES=lanes, WIDTH=width, N=1024)


class Multiplier:
    def __init__(self, dut, stalls):
        self.lanes, self.width = int(parameter("LANES")), int(parameter("WIDTH"))
        self.bench = Bench(dut, stalls)
        self.jobs, self.terms, self.dense = map(self.bench.source, ("job", "terms", "dense"))
        self.product = self.bench.sink("product")
        dut.wipe_valid.value = 0

    async def check(self, n, terms):
        """Returns the cycles from the job to the product's last coefficient."""
        dense = [random.getrandbits(self.width) for _ in range(n)]
        rows = n // self.lanes
        order = [lane * rows + row for row in range(rows) for lane in range(self.lanes)]
        self.jobs.send([{"logN": n.bit_length() - 1, "weight": len(terms)}])
        self.terms.send({"position": t % TERM_NEGATIVE, "negative": t >= n} for t in terms)
        self.dense.send(dense[i] for i in order)
        expected = ring.ternary_multiply(n, self.width, terms, dense)
        assert await self.product.take(n) == [expected[i] for i in order]
        return self.product.cycles[-1] - self.jobs.cycles[-1]


def random_terms(n, weight):
    return [random.randrange(n) | random.choice([0, TERM_NEGATIVE]) for _ in range(weight)]


@cocotb.test()
async def products(dut):
    multiplier = Multiplier(dut, stalls=0.3)
    await multiplier.bench.reset()
    for n, weight in [(64, 1), (64, 512), (128, 2), (512, 37), (256, 100)]:
        await multiplier.check(n, random_terms(n, weight))
    await multiplier.check(128, [0, 127, TERM_NEGATIVE, 1 | TERM_NEGATIVE, 64, 64])


@cocotb.test()
async def time_depends_on_the_sizes_alone(dut):
    multiplier = Multiplier(dut, stalls=0)
    await multiplier.bench.reset()
    n, weight = 256, 8 * max(multiplier.lanes, 16)
    lists = [random_terms(n, weight), [0] * weight, [n - 1 | TERM_NEGATIVE] * weight]
    assert len({await multiplier.check(n, terms) for terms in lists}) == 1


@cocotb.test()
async def the_lanes_stay_busy(dut):
    multiplier = Multiplier(dut, stalls=0)
    await multiplier.bench.reset()
    n, weight = 1024, 8 * max(multiplier.lanes, 16)  # at 16 lanes, rlizard-1: the worst set
    cycles = await multiplier.check(n, random_terms(n, weight))
    dut._log.info(f"{cycles} cycles; the lanes allow {n * weight // multiplier.lanes}")
    assert cycles <= 1.15 * n * weight / multiplier.lanes
