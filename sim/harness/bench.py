"""The clock, the reset and the streams of one design."""

from collections.abc import Callable
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import Event, RisingEdge, Timer

from harness.streams import Sink, Source


class Bench:
    """Make one in each cocotb test, attach its streams, then `await bench.reset()`.

    One coroutine serves every stream, since switching between coroutines is what cocotb is slow
    at. Signals read after any `await` here have the values that the last clock edge sampled.
    """

    PERIOD_NS = 10

    def __init__(self, dut: Any, stalls: float = 0.0, limit: int = 200_000) -> None:
        """`stalls` is the default for each stream, and `limit` for the cycles of each wait."""
        self.dut, self.stalls, self.limit = dut, stalls, limit
        self.cycle = 0
        self._ends: list[Source | Sink] = []
        self._waiting: list[tuple[Callable[[], object], Event]] = []
        self._resetting = True
        dut.reset.value = 1
        Clock(dut.clk, self.PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        self._runner = cocotb.start_soon(self._run())

    def source(self, name: str, stalls: float | None = None) -> Source:
        self._ends.append(source := Source(self, name, self.stalls if stalls is None else stalls))
        return source

    def sink(self, name: str, stalls: float | None = None) -> Sink:
        self._ends.append(sink := Sink(self, name, self.stalls if stalls is None else stalls))
        return sink

    async def reset(self, cycles: int = 4) -> None:
        """Also drops whatever the streams had yet to send or hand over."""
        await self.pulse(self.dut.reset, cycles)

    async def pulse(self, signal: Any, cycles: int = 1) -> None:
        """Raises a signal that, like reset, abandons the transfers on every stream."""
        self._resetting = True
        for end in self._ends:
            end.clear()
        signal.value = 1
        await self.wait(cycles)
        signal.value = 0
        self._resetting = False

    async def wait(self, cycles: int) -> None:
        end = self.cycle + cycles
        await self.until(lambda: self.cycle >= end, cycles + 1)

    async def skip(self, cycles: int) -> None:
        """Waits far faster, but serves no stream meanwhile: all must be idle, and stay so."""
        self._runner.cancel()
        await Timer(cycles * self.PERIOD_NS + 1, "ns")
        self.cycle += cycles
        self._runner = cocotb.start_soon(self._run())

    async def until(
        self, condition: Callable[[], object], limit: int | None = None, what: str = "a condition"
    ) -> None:
        """Fails after `limit` cycles, so a hang is a failure and not a timeout."""
        if condition():
            return
        deadline = self.cycle + (limit or self.limit)
        event = Event()
        self._waiting.append((lambda: condition() or self.cycle >= deadline, event))
        await event.wait()
        assert condition(), f"waited {limit or self.limit} cycles for {what}"

    async def _run(self) -> None:
        edge = RisingEdge(self.dut.clk)
        while True:
            await edge
            self.cycle += 1
            if not self._resetting:
                for end in self._ends:
                    end.tick()
            for waiter in [waiter for waiter in self._waiting if waiter[0]()]:
                self._waiting.remove(waiter)
                waiter[1].set()
