"""The ECPIX-5's top level at its pins, from power-up to a search. Run by `make test-usb`."""

import itertools
import random
import struct
import sys
from pathlib import Path

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import Timer

sys.path.append(str(Path(__file__).parent))

import usb_device
from ulpi_phy import Line, Phy
from usb_host import Host, Pid, Stalled, data_packet

from _keysieve.spec import bundle, protocol, usb
from _keysieve.spec.files import HEADER
from _keysieve.spec.protocol import Opcode, ReplyStatus
from harness import Design, generate, parameter, simulate
from harness.ecp5_cells import with_hard_blocks
from keysieve._sets import set_id
from support import DATA, internals, screens

SERIAL = "bench-7"
OUT, IN = usb.COMMAND_ENDPOINT, usb.REPLY_ENDPOINT
GET_DESCRIPTOR, SET_ADDRESS, SET_CONFIGURATION, CLEAR_FEATURE = 6, 5, 9, 1
DARK, RED, GREEN, BLUE = 0b111, 0b110, 0b101, 0b011


def on_its_board(design):
    luna = design.folder / "UsbDevice.v"
    usb_device.main(luna, SERIAL)
    sources = Path(__file__).with_name("Board.v"), *with_hard_blocks(design).sources, luna
    return Design(design.folder, sources)


@pytest.mark.parametrize(
    ("target", "mhz", "search"),
    [
        ("portable", 125, "bundles"),
        pytest.param("portable", 125, "sieve", marks=pytest.mark.soak),
        pytest.param("ecp5", 25, "bundles", marks=pytest.mark.soak),
    ],
)
def test_board(target, mhz, search):
    simulate(__file__, "ecpix5", prepare=on_its_board, TARGET=target, MHZ=mhz, SEARCH=search)


@pytest.mark.parametrize(("mhz", "nearest"), [(104, "100 and 110"), (115, "110 and 120")])
def test_a_clock_at_which_the_pll_might_not_lock_is_refused(mhz, nearest):
    with pytest.raises(RuntimeError, match=f"the nearest that it can are {nearest}"):
        generate("ecpix5", MHZ=mhz)


class Card:
    """Frames over the bulk endpoints, coded by the C driver."""

    def __init__(self, host):
        self.host = host
        self.ffi, self.lib = internals("driver/frame.h")
        self.received = b""
        self.packet_sizes = []

    def frame(self, opcode, argument=0, payload=b""):
        data, encoded = self.ffi.from_buffer(payload), self.ffi.new("ksi_encoded_frame *")
        fields = {"opcode": opcode, "argument": argument, "length": len(payload), "payload": data}
        self.lib.ksi_frame_encode(encoded, self.ffi.new("ksi_frame *", fields), usb.WORD_BYTES)
        wire = b""
        while (run := self.lib.ksi_frame_run_at(encoded, len(wire))).size:
            wire += self.ffi.buffer(run.data, run.size)[:]
        return wire

    def keep(self, packet):
        if packet is not None:
            self.received += packet
            self.packet_sizes.append(len(packet))

    async def send(self, wire, packet_bytes=usb.PACKET_BYTES):
        """After a refusal it pings, as a host does, and takes replies until there is room."""
        for start in range(0, len(wire), packet_bytes):
            while not await self.host.try_out(OUT, wire[start : start + packet_bytes]):
                while not await self.host.has_room(OUT):
                    self.keep(await self.host.try_in(IN))
                    await self.host.phy.sleep(2)

    async def reply(self):
        """Status, argument and payload."""
        frame, used = self.ffi.new("ksi_frame *"), self.ffi.new("size_t *")
        decode = self.lib.ksi_frame_decode
        while status := decode(frame, used, self.received, len(self.received)):
            assert status == self.lib.KS_ERR_TRUNCATED, "a damaged reply"
            self.keep(await self.host.read_packet(IN))
        payload = self.ffi.buffer(frame.payload, frame.length)[:]
        self.received = self.received[used[0] :]
        return frame.status, frame.argument, payload

    async def answer(self):
        """The payload of each reply up to the final one."""
        payloads, status = [], ReplyStatus.PARTIAL
        while status == ReplyStatus.PARTIAL:
            status, _, payload = await self.reply()
            payloads.append(payload)
        assert status == ReplyStatus.OK
        return payloads

    async def call(self, *command, **options):
        await self.send(self.frame(*command), **options)
        return await self.answer()

    async def expect_reset(self):
        self.received = b""
        self.host.toggles |= {OUT: 0, IN: 0}
        assert (await self.reply())[0] == ReplyStatus.WAS_RESET
        assert not self.received


async def power_up(dut):
    phy = Phy(dut)
    dut.pll_locked.value = 0
    Clock(dut.oscillator, 10, "ns", impl="gpi").start()
    await Timer(20, "us")
    assert dut.leds_0.value == RED
    assert int(dut.pll_khz.value) == 1000 * int(parameter("MHZ"))
    assert int(dut.pll_detector_khz.value) >= 10_000
    assert 400_000 <= int(dut.pll_oscillator_khz.value) <= 800_000
    Clock(dut.pll_output, 2 * round(5e8 / int(dut.pll_khz.value)), "ps", impl="gpi").start()
    dut.pll_locked.value = 1
    await phy.start()
    assert [dut.leds_0.value, dut.leds_1.value] == [GREEN, DARK]
    return Host(phy)


async def enumerate_device(host):
    """In the order that Linux does it."""
    await host.attach()
    device = await host.control(0x80, GET_DESCRIPTOR, 0x0100, length=64)
    assert struct.unpack_from("<H", device, 2) == (0x0200,)
    assert struct.unpack_from("<HH", device, 8) == (usb.VENDOR_ID, usb.PRODUCT_ID)
    await host.control(0x00, SET_ADDRESS, 37)
    assert await host.transact(Pid.IN, IN) is None, "it still answers at address 0"
    host.address = 37

    head = await host.control(0x80, GET_DESCRIPTOR, 0x0200, length=9)
    whole = await host.control(0x80, GET_DESCRIPTOR, 0x0200, length=head[2])
    kind = usb.INTERFACE_CLASS, usb.INTERFACE_SUBCLASS, usb.INTERFACE_PROTOCOL
    assert tuple(whole[14:17]) == kind
    endpoints = [fields[2:5] for fields in struct.iter_unpack("<BBBBHB", whole[18:])]
    assert endpoints == [(address, 2, usb.PACKET_BYTES) for address in (OUT, IN)]
    for index, expected in ((device[15], usb.PRODUCT), (device[16], SERIAL)):
        string = await host.control(0x80, GET_DESCRIPTOR, 0x0300 | index, 0x0409, 255)
        assert string[2:].decode("utf-16-le") == expected
    await host.control(0x00, SET_CONFIGURATION, 1)


async def reset_as_the_driver_does(card):
    await card.host.control(0x41, usb.RESET_REQUEST, 0, usb.INTERFACE)
    for endpoint in (OUT, IN):
        await card.host.control(0x02, CLEAR_FEATURE, 0, endpoint)
    await card.expect_reset()


async def echo(card, length, **options):
    message = random.randbytes(length)
    assert b"".join(await card.call(Opcode.ECHO, 0, message, **options)) == message


async def packet_edges(card):
    for length in (511, 512, 513, 1024):
        await echo(card, length)
    await echo(card, 100, packet_bytes=13)

    # A transfer that ends with a full packet must be followed by an empty one, or the host waits.
    # An echo's two frames share a transfer if the core is fast, so each in turn ends at the edge.
    card.packet_sizes.clear()
    for frames in (1, 2):
        overhead = frames * (protocol.HEADER.size + 2 * protocol.CHECK_BYTES)
        await card.send(card.frame(Opcode.ECHO, 0, bytes(2 * usb.PACKET_BYTES - overhead)))
        await card.host.phy.sleep(40)
        await card.answer()
        card.keep(await card.host.try_in(IN))
        assert card.packet_sizes[-1] < usb.PACKET_BYTES
    assert (usb.PACKET_BYTES, 0) in itertools.pairwise(card.packet_sizes)
    if int(parameter("MHZ")) >= 125:
        assert card.packet_sizes[-3:] == [usb.PACKET_BYTES, usb.PACKET_BYTES, 0]

    refusals = card.host.refusals
    await echo(card, 6000)
    assert card.host.refusals > refusals, "the buffers never filled"


async def bus_errors(card):
    host, wire = card.host, card.frame(Opcode.ECHO, 0, b"once, and once only")
    assert await host.try_out(OUT, b"")
    damaged = bytearray(data_packet(host.toggles[OUT], wire[:30]))
    damaged[9] ^= 4
    assert await host.transact(Pid.OUT, OUT, damaged) is None
    assert await host.try_out(OUT, wire[:30])
    host.toggles[OUT] ^= 1  # as if the handshake had been lost
    assert await host.try_out(OUT, wire[:30])
    assert await host.try_out(OUT, wire[30:])
    await host.phy.sleep(5)
    assert await host.try_in(IN, acknowledge=False)
    assert b"".join(await card.answer()) == b"once, and once only"

    with pytest.raises(Stalled):
        await host.control(0x41, usb.RESET_REQUEST + 1)
    await echo(card, 8)


async def resets(card):
    """With both directions full, then in mid-word after odd and even counts of packets."""
    wire = card.frame(Opcode.ECHO, 0, bytes(8000))
    for start in range(0, len(wire), usb.PACKET_BYTES):
        if not await card.host.try_out(OUT, wire[start : start + usb.PACKET_BYTES]):
            break
    await reset_as_the_driver_does(card)
    await card.send(wire[:43])
    await card.host.control(0x00, SET_CONFIGURATION, 1)
    await card.expect_reset()
    await card.send(wire[:43], packet_bytes=30)
    await reset_as_the_driver_does(card)
    await echo(card, 40)


async def search(card, count=5):
    base = DATA / "peks/peks-1024"
    trapdoors = base.with_suffix(".trapdoors").read_bytes()[HEADER.size :]
    file = base.with_suffix(".ciphertexts").read_bytes()
    each = (len(file) - HEADER.size) // HEADER.integer(file, "count")
    lines = base.with_suffix(".matches").read_text().splitlines()
    expected = [pair for line in lines if (pair := tuple(map(int, line.split())))[0] < count]

    await card.host.phy.sleep(600)  # for the self-test
    await card.call(Opcode.LOAD, set_id("peks-1024"), trapdoors)
    *matches, _ = await card.call(Opcode.SCAN, 0, file[HEADER.size :][: count * each])
    assert 0 < len(expected) < count
    assert sorted(struct.unpack_from("<II", match) for match in matches) == expected


async def screen(card):
    trapdoors, bodies, rows = screens.outside_cases()
    form = bundle.SET | protocol.LOAD_BUNDLES
    await card.call(Opcode.LOAD, form, b"".join(map(screens.for_card, trapdoors[:2])))
    *candidates, _ = await card.call(Opcode.SCAN, protocol.SCAN_EXACT, bodies[0])
    assert [*map(screens.row_of, candidates)] == rows[:2]


@cocotb.test(timeout_time=50, timeout_unit="ms")
async def from_power_up_to_a_search(dut):
    """One test, because the start and the high-speed handshake take most of the time."""
    host = await power_up(dut)
    await enumerate_device(host)
    card = Card(host)
    await card.expect_reset()
    assert [dut.leds_1.value, dut.leds_2.value] == [GREEN, BLUE], "the self-test searches too"

    (identity,) = await card.call(Opcode.IDENTIFY)
    (features,) = await card.call(Opcode.DESCRIBE)
    capacities = struct.unpack("<8I", protocol.IDENTITY.raw(identity, "capacities"))
    shape = (
        protocol.IDENTITY.integer(identity, "lanes"),
        capacities[set_id("peks-1024")],
        protocol.FEATURES.integer(features, "bundle_capacity"),
    )
    has_bundles = parameter("SEARCH") == "bundles"
    assert shape == ((8, 4, 32) if has_bundles else (128, 64, 0))

    for step in (packet_edges, bus_errors, resets, search, *[screen] * has_bundles):
        dut._log.info(step.__name__)
        await step(card)
    assert dut.leds_3.value == DARK

    # Pulling the cable resets the core, which must then run on to wipe its keys.
    await host.phy.report(Line.SE0, vbus=0)
    await host.phy.listen(10)
    assert dut.core_reset.value == 1
    await host.phy.listen(100)
    assert [dut.core_reset.value, dut.leds_1.value] == [0, DARK]
