import random

import cocotb
import pytest

from _keysieve.spec.ntt import Op
from harness import Bench, parameter, simulate
from support import internals

SHAPES = [(2048, 16760833, 8), (1024, 134215681, 2), (256, 12289, 1)]


@pytest.mark.parametrize(("n", "q", "butterflies"), SHAPES)
def test_ntt(n, q, butterflies):
    simulate(__file__, "ntt", N=n, Q=q, BUTTERFLIES=butterflies)


def test_a_name_and_icarus():
    shape = {"N": 256, "Q": 12289, "BUTTERFLIES": 1, "NAME": "my_ntt"}
    simulate(__file__, "ntt", simulator="icarus", only="out_of_range", **shape)


@pytest.mark.soak
@pytest.mark.parametrize("butterflies", [1, 4, 16])
@pytest.mark.parametrize(("n", "q"), [(1024, 12289), (512, 8383489), (1024, 268369921)])
@pytest.mark.parametrize("target", ["portable", "xc7"])
def test_more_shapes(n, q, butterflies, target):
    busy = min(butterflies, n // 64)  # the benches need a ring that keeps every butterfly busy
    simulate(__file__, "ntt", N=n, Q=q, BUTTERFLIES=busy, TARGET=target)


class Reference:
    """The C library's transforms."""

    def __init__(self, n, q):
        self.ffi, self.lib = internals("ring/ntt.h")
        made = self.ffi.new("ksi_ntt **")
        assert self.lib.ksi_ntt_new(made, n, q) == self.lib.KS_OK
        self.ntt, self.q = self.ffi.gc(made[0], self.lib.ksi_ntt_free), q

    def transform(self, direction, a):
        values = self.ffi.new("uint32_t[]", a)
        getattr(self.lib, f"ksi_ntt_{direction}")(self.ntt, values)
        return list(values)

    def result(self, op, a, b):
        if op == Op.MULTIPLY:
            return [x * y % self.q for x, y in zip(a, b, strict=True)]
        if op == Op.CONVOLVE:
            factors = [self.transform("forward", factor) for factor in (a, b)]
            return self.transform("inverse", self.result(Op.MULTIPLY, *factors))
        return self.transform(op.name.lower(), a)


class Engine:
    def __init__(self, dut, stalls):
        self.n, self.q, self.lanes = (int(parameter(name)) for name in ("N", "Q", "BUTTERFLIES"))
        self.bench = Bench(dut, stalls)
        self.jobs, self.input = self.bench.source("job"), self.bench.source("input")
        self.output = self.bench.sink("output")
        self.expected = []

    def polynomial(self, n):
        edges = [0, 1, self.q - 1, self.q // 2]
        return [random.choice([*edges, *random.sample(range(self.q), 8)]) for _ in range(n)]

    def submit(self, op, n, log_spacing=0, kept=None, a=None):
        a, b = a or self.polynomial(n), kept or self.polynomial(n)
        fields = {"logN": n.bit_length() - 1, "logSpacing": log_spacing, "reuse": bool(kept)}
        self.jobs.send([{"op": op, **fields}])
        values = a + b if op in (Op.MULTIPLY, Op.CONVOLVE) and not kept else a
        self.input.send(values[i : i + self.lanes] for i in range(0, len(values), self.lanes))
        self.expected.append(Reference(n, self.q).result(op, a, b)[:: 1 << log_spacing])
        return b

    async def check(self):
        while self.expected:
            expected = self.expected.pop(0)
            words = await self.output.take(len(expected) // self.lanes)
            assert [value for word in words for value in word] == expected
        await self.bench.wait(50)
        assert not self.output.items


@cocotb.test()
async def every_job_at_every_size(dut):
    engine = Engine(dut, stalls=0.3)
    await engine.bench.reset()
    smallest = max(32, 8 * engine.lanes)
    sizes = [n for n in (smallest, 2 * smallest, 8 * smallest) if n < engine.n]
    jobs = [(op, n) for op in Op if op != Op.WIPE for n in sizes] + [(Op.CONVOLVE, engine.n)]
    for op, n in random.sample(jobs, len(jobs)):
        engine.submit(op, n)
    engine.submit(Op.MULTIPLY, smallest, a=[engine.q - 1] * smallest)
    await engine.check()


@cocotb.test()
async def spacing_and_reuse(dut):
    engine = Engine(dut, stalls=0.2)
    await engine.bench.reset()
    n = 64 * engine.lanes
    kept = [engine.submit(Op.CONVOLVE, n, log_spacing) for log_spacing in (1, 3)]
    for b in kept:
        engine.submit(Op.CONVOLVE, n, 2, kept=b)
    engine.submit(Op.INVERSE, n, 2)
    await engine.check()


@cocotb.test()
async def wipe_and_reset(dut):
    engine = Engine(dut, stalls=0.1)
    n = 32 * engine.lanes
    await engine.bench.reset()
    engine.submit(Op.CONVOLVE, n)
    await engine.bench.wait(random.randrange(100, 300))
    await engine.bench.reset(1)
    engine.expected.clear()
    for _ in range(2):
        engine.submit(Op.CONVOLVE, n)
    engine.jobs.send([{"op": Op.WIPE, "logN": engine.n.bit_length() - 1}] * 2)
    for _ in range(2):
        engine.submit(Op.CONVOLVE, n, kept=[0] * n)
    await engine.check()


@cocotb.test()
async def a_job_out_of_range_is_an_error_and_gives_nothing(dut):
    engine = Engine(dut, stalls=0.1)
    least, most = (8 * engine.lanes).bit_length() - 1, engine.n.bit_length() - 1
    for job in [
        *({"op": op, "logN": least} for op in (5, 7)),
        *({"op": Op.FORWARD, "logN": log_n} for log_n in (0, least - 1, most + 1)),
        *({"op": Op.INVERSE, "logN": least, "logSpacing": spacing} for spacing in (1, 15)),
    ]:
        await engine.bench.reset()
        engine.submit(Op.FORWARD, max(32, 1 << least))
        assert not dut.error.value
        engine.jobs.send([job, {"op": Op.FORWARD, "logN": least}])
        engine.input.send([[0] * engine.lanes] * 16)
        await engine.check()
        await engine.bench.wait(200)
        assert dut.error.value and not engine.output.items


@cocotb.test()
@cocotb.parametrize(op=[Op.FORWARD, Op.INVERSE])
async def a_batch_keeps_the_butterflies_busy(dut, op):
    engine = Engine(dut, stalls=0)
    await engine.bench.reset()
    n, count = min(engine.n, 1024), 4
    for _ in range(count):
        engine.submit(op, n)
    await engine.check()
    ends = engine.output.cycles[n // engine.lanes - 1 :: n // engine.lanes]
    cycles, ideal = (ends[-1] - ends[0]) / (count - 1), n // 2 * (n.bit_length() - 1) / engine.lanes
    dut._log.info(f"{cycles} cycles a transform; the butterflies allow {ideal}")
    assert cycles <= 1.15 * ideal
