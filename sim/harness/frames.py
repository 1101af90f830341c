"""The command protocol on a core's two streams, written apart from the C driver."""

from typing import NamedTuple

from _keysieve.spec.protocol import HEADER, MAGIC, REPLY_WORD_BYTES, ReplyStatus
from harness.bench import Bench
from support.checksum import crc32c


class Reply(NamedTuple):
    status: int
    argument: int
    payload: bytes


def frame(header: bytes, payload: bytes, word_bytes: int) -> bytes:
    header, payload = (part + bytes(-len(part) % word_bytes) for part in (header, payload))
    checks = [crc32c(data).to_bytes(word_bytes, "little") for data in (header, header + payload)]
    return header + checks[0] + payload + checks[1]


class Link:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._sequence = bench, 0
        self._commands, self._replies = bench.source("commands"), bench.sink("replies")
        self._word_bytes = len(bench.dut.commands_payload) // 8

    def send(self, opcode: int, argument: int = 0, payload: bytes = b"") -> None:
        self._sequence += 1
        fields = {"opcode": opcode, "sequence": self._sequence, "argument": argument}
        size = self._word_bytes
        data = frame(HEADER.pack(magic=MAGIC, length=len(payload), **fields), payload, size)
        words = (data[start : start + size] for start in range(0, len(data), size))
        self._commands.send(int.from_bytes(word, "little") for word in words)

    async def receive(self) -> Reply:
        words = await self._replies.take(1)
        while not words[-1]["last"]:
            words += await self._replies.take(1)
        data = b"".join(word["fragment"].to_bytes(REPLY_WORD_BYTES, "little") for word in words)
        status, argument = HEADER.integer(data, "status"), HEADER.integer(data, "argument")
        payload = data[HEADER.size + REPLY_WORD_BYTES :][: HEADER.integer(data, "length")]
        assert data[:-REPLY_WORD_BYTES].startswith(MAGIC.to_bytes(4, "little"))
        body = data[HEADER.size + REPLY_WORD_BYTES : -REPLY_WORD_BYTES]
        assert data == frame(data[: HEADER.size], body, REPLY_WORD_BYTES)
        assert 0 <= len(body) - len(payload) < REPLY_WORD_BYTES
        assert status == ReplyStatus.WAS_RESET or HEADER.integer(data, "sequence") == self._sequence
        return Reply(status, argument, payload)

    async def call(self, opcode: int, argument: int = 0, payload: bytes = b"") -> list[Reply]:
        """The partial replies, then the final one."""
        self.send(opcode, argument, payload)
        replies = [await self.receive()]
        while replies[-1].status == ReplyStatus.PARTIAL:
            replies.append(await self.receive())
        return replies
