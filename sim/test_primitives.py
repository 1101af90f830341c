import random

import cocotb

from harness import Bench, parameter, simulate

MULTIPLIER_LATENCY, RAM_LATENCY = 3, 2


def test_primitives():
    simulate(__file__, "primitives", WIDTH=48, DEPTH=512)


async def after(bench, latency, inputs, apply, read):
    """Applies one input a cycle, and returns what is read `latency` cycles after each."""
    seen = []
    for value in [*inputs, *inputs[:latency]]:
        apply(value)
        await bench.wait(1)
        seen.append(read())
    return seen[latency:]


@cocotb.test()
async def products(dut):
    bench = Bench(dut)
    await bench.reset()
    edges = [0, 1, 2**17 - 1, 2**17, 2**18 - 1]
    pairs = [(a, b) for a in edges for b in edges]
    pairs += [(random.getrandbits(18), random.getrandbits(18)) for _ in range(200)]

    def apply(pair):
        dut.a.value, dut.b.value = pair

    def read():
        return int(dut.unsignedProduct.value), dut.signedProduct.value.to_signed()

    expected = [(a * b, a * (b - (b >> 17 << 18))) for a, b in pairs]
    assert await after(bench, MULTIPLIER_LATENCY, pairs, apply, read) == expected


@cocotb.test()
async def memory(dut):
    bench = Bench(dut, stalls=0.3)
    write = bench.source("write")
    await bench.reset()
    words = [random.getrandbits(int(parameter("WIDTH"))) for _ in range(int(parameter("DEPTH")))]
    order = random.sample(range(len(words)), len(words))
    write.send({"address": i, "data": words[i]} for i in order)
    await write.drained()

    def apply(address):
        dut.readAddress.value = address

    read = await after(bench, RAM_LATENCY, range(len(words)), apply, lambda: dut.readData.value)
    assert read == words
