"""The driver's rings against a card played by a thread, for what working RTL would never do.

sim/pcie/test_guest.py runs the same driver on the RTL, under a real kernel.
"""

import mmap
import os
import random
import tempfile
import threading
import time

import cffi
import pytest

from _keysieve.spec import pcie
from _keysieve.spec.pcie import Control, Fault, Register, State
from support import internals

ffi, lib = internals("driver/pcie/pcie_link.h")
BUS_ADDRESS = 0x7_0020_0000
MEMORY_BYTES = 2 << 20
WORD = 32

_ffi = cffi.FFI()
_ffi.cdef("void *mmap(void *, size_t, int, int, int, long);")
libc = _ffi.dlopen(None)


class EchoCard:
    """Copies commands to replies. The link unmaps its own view of the memory when it closes."""

    def __init__(self):
        size = MEMORY_BYTES + pcie.BAR_BYTES
        with tempfile.TemporaryFile() as file:
            file.truncate(size)
            whole = memoryview(mmap.mmap(file.fileno(), size))
            access = mmap.PROT_READ | mmap.PROT_WRITE
            view = libc.mmap(ffi.NULL, size, access, mmap.MAP_SHARED, file.fileno(), 0)
        self.memory, self.bar = whole[:MEMORY_BYTES], whole[MEMORY_BYTES:].cast("I")
        self.vfio = ffi.new("ksi_vfio *", [-1, -1, -1, view + MEMORY_BYTES, view, BUS_ADDRESS])
        self[Register.MAGIC], self[Register.VERSION] = pcie.MAGIC, pcie.VERSION
        self[Register.WORD_BYTES] = WORD
        self.echoed = 0

    def __getitem__(self, register):
        return self.bar[register // 4]

    def __setitem__(self, register, value):
        self.bar[register // 4] = value

    def at(self, register):
        return self.memory[self[register] + (self[register + 4] << 32) - BUS_ADDRESS :]

    def buffer(self, ring, number):
        descriptor = self.at(ring)[number % pcie.RING_ENTRIES * pcie.DESCRIPTOR.size :]
        start = pcie.DESCRIPTOR.integer(descriptor, "address") - BUS_ADDRESS
        return self.memory[start : start + pcie.DESCRIPTOR.integer(descriptor, "length")]

    def report(self, commands, replies):
        self.at(Register.PROGRESS).cast("I")[0] = commands
        self.at(Register.PROGRESS).cast("I")[1] = replies

    def echo(self, total):
        def buffers(ring, posted):
            for number in range(total):
                while self[posted] == number:
                    time.sleep(0.001)
                yield self.buffer(ring, number)

        replies, room = buffers(Register.REPLY_RING, Register.REPLIES_POSTED), b""
        for data in buffers(Register.COMMAND_RING, Register.COMMANDS_POSTED):
            while data:
                room = room or next(replies)
                size = min(len(room), len(data))
                room[:size] = data[:size]
                room, data = room[size:], data[size:]
                self.echoed += size
                self.report(self.echoed, self.echoed)
            if self.echoed == total:
                return


def attach(card):
    link = ffi.new("ksi_link **")
    return lib.ksi_pcie_link_attach(link, card.vfio), link[0]


@pytest.fixture
def running():
    card = EchoCard()
    status, link = attach(card)
    assert status == link.reset(link) == lib.KS_OK
    assert card[Register.CONTROL] == Control.RUN
    card[Register.STATE] = State.RUNNING
    yield card, link
    card[Register.STATE] = State.IDLE
    link.close(link)
    assert card[Register.CONTROL] == 0


def exchange(link, data=b"", capacity=0, timeout_ms=30_000):
    out, received = ffi.from_buffer("uint8_t[]", data), ffi.new("uint8_t[]", capacity)
    transfer = ffi.new("ksi_transfer *", [out, len(data), 0, received, capacity])
    status = link.exchange(link, transfer, timeout_ms)
    return status, transfer.sent, ffi.buffer(received)[: transfer.received]


@pytest.mark.parametrize(("total", "most_words"), [(5 << 20, 9000), (1 << 16, 1)])
def test_bytes_survive_both_rings_going_round(running, total, most_words):
    card, link = running
    data = random.Random(1).randbytes(total)
    threading.Thread(target=card.echo, args=[total], daemon=True).start()
    sizes, position, echoed = random.Random(2), 0, bytearray()
    while len(echoed) < total:
        run = data[position : position + WORD * sizes.randint(1, most_words)]
        status, sent, received = exchange(link, run, sizes.randint(1, 100_000))
        assert status == lib.KS_OK
        position += sent
        echoed += received
    assert echoed == data


@pytest.mark.parametrize(
    ("run", "accepted"), [(WORD, WORD * pcie.RING_ENTRIES), (1 << 21, 1 << 20)]
)
def test_a_card_that_takes_nothing_fills_the_ring_and_times_out(running, run, accepted):
    _, link = running
    total = 0
    while (result := exchange(link, bytes(run), timeout_ms=5))[0] == lib.KS_OK:
        total += result[1]
    assert (result[0], total) == (lib.KS_ERR_DEVICE_TIMEOUT, accepted)


@pytest.mark.parametrize(
    ("register", "value", "status"),
    [
        (Register.STATE, 0xFFFFFFFF, lib.KS_ERR_DEVICE_LOST),
        (Register.FAULT, 0xFFFFFFFF, lib.KS_ERR_DEVICE_LOST),
        (Register.STATE, State.IDLE, lib.KS_ERR_DEVICE_RESET),
        (Register.FAULT, Fault.READ_REFUSED, lib.KS_ERR_DEVICE_DMA),
    ],
)
def test_a_wait_ends_with_the_reason(running, register, value, status):
    card, link = running
    card[register] = value
    assert exchange(link, capacity=4)[0] == status


@pytest.mark.parametrize("counts", [(2 * WORD, 0), (0, 1 << 20), (0, 0xFFFFFFFC)])
def test_impossible_progress_is_refused(running, counts):
    card, link = running
    assert exchange(link, bytes(WORD))[:2] == (lib.KS_OK, WORD)
    card.report(*counts)
    assert exchange(link, capacity=4)[0] == lib.KS_ERR_DEVICE_REPLY


@pytest.mark.parametrize(
    ("state", "status"),
    [(0xFFFFFFFF, lib.KS_ERR_DEVICE_LOST), (State.DRAINING, lib.KS_ERR_DEVICE_TIMEOUT)],
)
def test_a_reset_that_cannot_finish(running, state, status):
    card, link = running
    card[Register.STATE] = state
    assert link.reset(link) == status
    assert card[Register.CONTROL] == 0


def test_a_reset_wipes_the_buffers(running):
    card, link = running
    secret = b"a key, on its way to the card..."
    assert exchange(link, secret)[0] == lib.KS_OK
    card.echo(len(secret))
    assert bytes(card.memory).count(secret) == 2
    card[Register.STATE] = State.IDLE
    assert link.reset(link) == lib.KS_OK
    assert secret not in bytes(card.memory)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_the_card_alone(running):
    card, link = running
    if (child := os.fork()) == 0:
        refused = exchange(link, bytes(WORD))[0] == link.reset(link) == lib.KS_ERR_DEVICE_BUSY
        link.close(link)
        os._exit(0 if refused else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert (card[Register.CONTROL], card[Register.COMMANDS_POSTED]) == (Control.RUN, 0)


@pytest.mark.parametrize(
    ("register", "value", "status"),
    [
        (Register.WORD_BYTES, 0xFFFFFFFF, lib.KS_ERR_DEVICE_LOST),
        (Register.WORD_BYTES, 128, lib.KS_ERR_DEVICE_REPLY),
        (Register.MAGIC, 0, lib.KS_ERR_DEVICE_REPLY),
        (Register.VERSION, pcie.VERSION + 1, lib.KS_ERR_DEVICE_VERSION),
    ],
)
def test_a_stranger_is_not_written_to(register, value, status):
    card = EchoCard()
    card[register] = value
    before = bytes(card.bar)
    assert attach(card)[0] == status
    assert bytes(card.bar) == before
