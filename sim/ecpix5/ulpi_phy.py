"""A ULPI PHY, as its link sees it. Each method has the bus to itself until it returns."""

import random
from enum import IntEnum

from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge, Timer, with_timeout

FUNCTION_CONTROL, OTG_CONTROL = 0x04, 0x0A
_TRANSMIT, _REGISTER_WRITE = 0b01, 0b10
_VBUS_VALID, _RX_ACTIVE = 0b11 << 2, 0b01 << 4


class Line(IntEnum):
    SE0 = 0
    J = 1
    K = 2


class Phy:
    """`pauses` is the share of cycles lost to bit stuffing, in both directions."""

    def __init__(self, dut, pauses=0.03):
        self.dut, self.pauses = dut, pauses
        self.registers = {FUNCTION_CONTROL: 0x41, OTG_CONTROL: 0x06}
        self.cycle = 0
        self._edge = RisingEdge(dut.ulpi_clock)
        dut.ulpi_clock.value = 0
        dut.ulpi_dir.value, dut.ulpi_nxt.value, dut.phy_drives.value = 1, 0, 0

    async def start(self):
        """There is no clock until the reset pin falls, so the link must not need one for that."""
        assert self.dut.ulpi_reset.value == 1
        await with_timeout(FallingEdge(self.dut.ulpi_reset), 100, "us")
        await Timer(1, "us")
        Clock(self.dut.ulpi_clock, 16666, "ps", impl="gpi").start(start_high=False)
        for _ in range(20):
            await self._step(direction=1, data=0)
        await self._step()
        await self.report(Line.SE0)

    async def _step(self, direction=0, nxt=0, data=None):
        """Holds the PHY's pins for a cycle, and returns the data lines and stp at its end."""
        dut = self.dut
        dut.ulpi_dir.value, dut.ulpi_nxt.value = direction, nxt
        dut.phy_drives.value, dut.phy_data.value = data is not None, data or 0
        await self._edge
        self.cycle += 1
        seen = int(dut.ulpi_data.value)
        assert not direction or seen == (data or 0), "the link drives the bus out of turn"
        return seen, int(dut.ulpi_stp.value)

    async def sleep(self, microseconds):
        """Far faster than `listen`. A command that the link begins waits until it is over."""
        await Timer(microseconds, "us")
        await self._edge

    async def report(self, line, vbus=_VBUS_VALID):
        await self._step(direction=1)
        await self._step(direction=1, data=vbus | line)
        await self._step()

    async def deliver(self, packet):
        await self._step(direction=1, nxt=1)
        for byte in packet:
            while random.random() < self.pauses:
                await self._step(direction=1, data=_VBUS_VALID | _RX_ACTIVE | Line.J)
            await self._step(direction=1, nxt=1, data=byte)
        await self._step(direction=1, data=_VBUS_VALID | Line.SE0)
        await self._step()

    async def _command(self, cycles):
        """Serves register writes until the link asks to transmit, or has idled that long."""
        while cycles:
            command, _ = await self._step()
            if command >> 6 == _TRANSMIT:
                return command
            if command:
                assert command >> 6 == _REGISTER_WRITE, f"unknown ULPI command {command:#x}"
                assert await self._step(nxt=1) == (command, 0)
                self.registers[command & 0x3F], _ = await self._step(nxt=1)
                assert await self._step() == (0, 1), "a register write ends with stp"
            else:
                cycles -= 1
        return None

    async def listen(self, cycles):
        """The packet that the link begins within that time, or None."""
        command = await self._command(cycles)
        if command is None:
            return None
        if random.random() < 4 * self.pauses:  # the PHY may take the bus before it takes a command
            await self.report(Line.SE0)
            assert await self._step() == (command, 0)
        assert await self._step(nxt=1) == (command, 0)
        packet = bytearray([command & 0xF | ~command << 4 & 0xF0])
        while True:
            taking = random.random() >= self.pauses
            data, stop = await self._step(nxt=taking)
            if stop:
                assert data == 0, "the link forced a transmit error"
                await self._step()
                return bytes(packet)
            if taking:
                packet.append(data)

    async def hear_chirp(self):
        """Returns with the chirp under way."""
        assert await self._command(1000) == _TRANSMIT << 6, "a chirp has no packet identifier"
        await self._step(nxt=1)
        assert await self._step(nxt=1) == (0, 0)

    async def end_of_chirp(self):
        await with_timeout(RisingEdge(self.dut.ulpi_stp), 7, "ms")
        await self._edge
        await self._step()
