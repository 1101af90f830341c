"""A card for QEMU's x-pci-proxy-dev, which forwards configuration and BAR accesses over a socket.

QEMU gives such a device the guest's memory with no IOMMU in between. So this walks the VT-d tables
that the guest's kernel wrote, and the card reaches only what VFIO has mapped for it.
"""

import ctypes
import mmap
import os
import socket
import struct

from _keysieve.spec import pcie
from pcie.guest import backdoor

SYNC_MEMORY, REPLY, CONFIG_WRITE, CONFIG_READ, BAR_WRITE, BAR_READ, SET_IRQ, RESET = range(8)
HEADER = struct.Struct("=i4xQ")
MAX_FILES = 8
COMMAND, BAR0, EXPRESS = 0x04, 0x10, 0x40
BUS_MASTER = 4
PAGE_BITS, FRAME = 12, (1 << 52) - (1 << 12)

# The card's clock runs only while the guest polls it, so a busy host cannot cause a timeout.
CYCLES_PER_POLL = 1000

Dma = ctypes.CFUNCTYPE(
    ctypes.c_bool, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_bool
)


class ConfigSpace:
    def __init__(self):
        self.bytes, self.writable = bytearray(256), bytearray(256)
        for offset, value, writable in [
            (0x00, pcie.DEVICE_ID << 16 | pcie.VENDOR_ID, 0),
            (COMMAND, 0x10 << 16, 0x0546),  # it has capabilities
            (0x08, pcie.CLASS_CODE << 8, 0),
            (BAR0, 0, (1 << 32) - pcie.BAR_BYTES),
            (0x2C, pcie.BOARDS[0].id << 16 | pcie.VENDOR_ID, 0),
            (0x34, EXPRESS, 0),
            (EXPRESS, 0x0002_0010, 0),  # an endpoint, and the last capability
            (EXPRESS + 0x04, 0x23, 0),  # extended tags, and payloads of 1 KiB
            (EXPRESS + 0x08, 0x2000, 0x71FF),
            (EXPRESS + 0x0C, 0x83, 0),  # capable of 8 GT/s on 8 lanes
            (EXPRESS + 0x10, 0x83 << 16, 0),  # and trained to that
            *((offset, 0, 0xFFFFFFFF) for offset in range(backdoor.IOMMU_ROOT, 256, 4)),
        ]:
            self[offset] = value
            struct.pack_into("<I", self.writable, offset, writable)

    def __getitem__(self, offset):
        return int.from_bytes(self.bytes[offset : offset + 4], "little")

    def __setitem__(self, offset, value):
        struct.pack_into("<I", self.bytes, offset, value)

    def write(self, offset, value, size):
        for at, byte in enumerate(value.to_bytes(4, "little")[:size], offset):
            self.bytes[at] ^= (self.bytes[at] ^ byte) & self.writable[at]


class QemuCard:
    def __init__(self, library, slot):
        self.slot, self.config, self.regions = slot, ConfigSpace(), []
        self.unplugged = False
        self.translated = self.refused = self.untranslated = 0
        self.socket, self.qemu_end = socket.socketpair()
        self._dma = Dma(self._move)
        self._model = ctypes.CDLL(str(library))
        self._model.card_create.restype = ctypes.c_void_p
        self._model.card_access.restype = ctypes.c_uint32
        self._card = ctypes.c_void_p(self._model.card_create(self._dma))

    def serve(self):
        """Until QEMU exits."""
        while True:
            header, files, _, _ = socket.recv_fds(self.socket, HEADER.size, MAX_FILES)
            if not header:
                return
            command, size = HEADER.unpack(header)
            body = self.socket.recv(size, socket.MSG_WAITALL) if size else b""
            if command == SYNC_MEMORY:
                self._map(body, files)
            elif command != SET_IRQ:
                answer = self._answer(command, body)
                self.socket.sendall(HEADER.pack(REPLY, 8) + struct.pack("=Q", answer))
            for file in files:
                os.close(file)

    def _map(self, body, files):
        columns = struct.unpack(f"={3 * MAX_FILES}Q", body)
        self.regions = [
            (start, memoryview(mmap.mmap(file, size, offset=offset)))
            for file, (start, size, offset) in (
                (file, columns[i::MAX_FILES]) for i, file in enumerate(files)
            )
        ]

    def _answer(self, command, body):
        if command in (CONFIG_READ, CONFIG_WRITE):
            offset, value, size = struct.unpack("=IIi", body)
            if command == CONFIG_WRITE:
                self.config.write(offset, value, size)
                self.unplugged &= offset != backdoor.UNPLUG_AFTER
                self._model.card_permit_dma(self._card, bool(self.config[COMMAND] & BUS_MASTER))
                self._model.card_run(self._card, 100)
            return self.config[offset] % (1 << 8 * size)
        if command == RESET:
            return 0
        address, value, size = struct.unpack_from("=QQI", body)
        assert size == 4
        offset = address % pcie.BAR_BYTES
        if command == BAR_READ:
            self._model.card_run(self._card, CYCLES_PER_POLL)
        if self.unplugged:
            return 0xFFFFFFFF
        return self._model.card_access(self._card, offset, value, command == BAR_WRITE)

    def _physical(self, address):
        start, memory = next(r for r in self.regions if 0 <= address - r[0] < len(r[1]))
        return memory[address - start :]

    def _entry(self, table, index):
        return struct.unpack_from("<Q", self._physical(table & FRAME), 8 * index)[0]

    def _translate(self, address, write):
        """Legacy mode, on bus 0: a context entry, then second-level page tables."""
        contexts = self._entry(self.config[backdoor.IOMMU_ROOT], 0)
        entry, width = (self._entry(contexts, 2 * (self.slot << 3) + half) for half in (0, 1))
        if entry & 0xF != 1:
            return None
        for level in reversed(range(2 + (width & 7))):
            shift = PAGE_BITS + 9 * level
            entry = self._entry(entry, address >> shift & 511)
            if not entry & (2 if write else 1):
                return None
            if entry & 0x80:  # a large page
                break
        return (entry & FRAME) + address % (1 << shift)

    def _counts_down(self, register):
        left = self.config[register]
        self.config[register] = max(left - 1, 0)
        return left == 1

    def _move(self, address, data, size, write):
        if not write:
            self.config[backdoor.DMA_READS] += 1
            self.unplugged |= self._counts_down(backdoor.UNPLUG_AFTER)
            if self._counts_down(backdoor.UNMAP_AFTER):
                address += 1 << 30
        if self.unplugged or not self.config[COMMAND] & BUS_MASTER:
            return False
        physical = self._translate(address, write)
        if physical is None:
            self.refused += 1
            return False
        self.translated += 1
        self.untranslated += physical == address
        if write:
            self._physical(physical)[:size] = ctypes.string_at(data, size)
        else:
            ctypes.memmove(data, bytes(self._physical(physical)[:size]), size)
        return True
