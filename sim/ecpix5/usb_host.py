"""A USB 2 host at the level of packets, on the far side of the PHY."""

import struct
from enum import IntEnum

from cocotb.simtime import get_sim_time
from ulpi_phy import FUNCTION_CONTROL, OTG_CONTROL, Line

CONTROL_PACKET_BYTES = 64
# A high-speed device answers within 192 bit times. Of those 24 cycles, the PHY leaves it 14.
RESPONSE_CYCLES = 14
_TRIES = 20_000

# The transceiver, termination and operating mode of the PHY's Function Control register
_FULL_SPEED, _CHIRPING, _HIGH_SPEED = 0x45, 0x54, 0x40


class Pid(IntEnum):
    OUT, IN, SETUP, PING = 0xE1, 0x69, 0x2D, 0xB4
    DATA0, DATA1 = 0xC3, 0x4B
    ACK, NAK, STALL = 0xD2, 0x5A, 0x1E


class Stalled(Exception):
    pass


def _crc(value, bits, polynomial, mask):
    crc = mask
    for i in range(bits):
        crc = crc >> 1 ^ (polynomial if (crc ^ value >> i) & 1 else 0)
    return crc ^ mask


def token_packet(pid, address, endpoint):
    fields = address | endpoint << 7
    return struct.pack("<BH", pid, fields | _crc(fields, 11, 0x14, 0x1F) << 11)


def data_packet(toggle, payload):
    crc = _crc(int.from_bytes(payload, "little"), 8 * len(payload), 0xA001, 0xFFFF)
    return bytes([(Pid.DATA0, Pid.DATA1)[toggle]]) + payload + struct.pack("<H", crc)


class Host:
    def __init__(self, phy):
        self.phy = phy
        self.address = 0
        self.toggles = {}  # by endpoint address
        self.refusals = 0  # of OUT packets

    async def attach(self):
        """Waits for the pull-up, resets the bus, and shakes hands for high speed."""
        phy = self.phy
        await phy.report(Line.J)
        await phy.sleep(1010)
        assert await phy.listen(50) is None
        assert phy.registers == {FUNCTION_CONTROL: _FULL_SPEED, OTG_CONTROL: 0}
        await phy.report(Line.SE0)
        await phy.hear_chirp()
        began = get_sim_time("us")
        assert phy.registers[FUNCTION_CONTROL] == _CHIRPING
        await phy.end_of_chirp()
        assert get_sim_time("us") - began >= 1000
        for line in [Line.K, Line.J] * 3:
            await phy.report(line)
            await phy.sleep(40)
        assert await phy.listen(50) is None
        await phy.report(Line.SE0)
        assert phy.registers[FUNCTION_CONTROL] == _HIGH_SPEED

    async def transact(self, pid, endpoint, data=None):
        """The device's answer to a token and its data, or None."""
        await self.phy.deliver(token_packet(pid, self.address, endpoint & 0xF))
        if data is not None:
            assert await self.phy.listen(8) is None
            await self.phy.deliver(data)
        answer = await self.phy.listen(RESPONSE_CYCLES)
        if answer == bytes([Pid.STALL]):
            raise Stalled
        return answer

    async def try_out(self, endpoint, payload):
        """Whether the device took the packet."""
        toggle = self.toggles.get(endpoint, 0)
        (answer,) = await self.transact(Pid.OUT, endpoint, data_packet(toggle, payload))
        assert answer in (Pid.ACK, Pid.NAK)
        self.toggles[endpoint] = toggle ^ (answer == Pid.ACK)
        self.refusals += answer == Pid.NAK
        return answer == Pid.ACK

    async def has_room(self, endpoint):
        (answer,) = await self.transact(Pid.PING, endpoint)
        return answer == Pid.ACK

    async def try_in(self, endpoint, acknowledge=True):
        """A packet's payload, or None if the device has none."""
        answer = await self.transact(Pid.IN, endpoint)
        if answer == bytes([Pid.NAK]):
            return None
        toggle = self.toggles.get(endpoint, 0)
        assert answer == data_packet(toggle, answer[1:-2]), "a wrong toggle or CRC"
        if acknowledge:
            await self.phy.deliver(bytes([Pid.ACK]))
            self.toggles[endpoint] = toggle ^ 1
        assert await self.phy.listen(8) is None
        return answer[1:-2]

    async def read_packet(self, endpoint):
        for _ in range(_TRIES):
            if (payload := await self.try_in(endpoint)) is not None:
                return payload
        raise AssertionError(f"endpoint {endpoint:#x} stays empty")

    async def control(self, request_type, request, value=0, index=0, length=0):
        """A request that reads `length` bytes at most, or has no data."""
        setup = struct.pack("<BBHHH", request_type, request, value, index, length)
        assert await self.transact(Pid.SETUP, 0, data_packet(0, setup)) == bytes([Pid.ACK])
        self.toggles |= {0x00: 1, 0x80: 1}
        data = packet = await self.read_packet(0x80)
        while len(packet) == CONTROL_PACKET_BYTES and len(data) < length:
            data += (packet := await self.read_packet(0x80))
        assert len(data) <= length
        if length:
            assert await self.try_out(0, b"")
        return data
