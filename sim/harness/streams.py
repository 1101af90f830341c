"""Both ends of a SpinalHDL Stream: NAME_valid, NAME_ready and NAME_payload*.

An item is an integer for a plain payload, a list for a Vec, and otherwise a dict keyed by what
follows `NAME_payload_`, such as {"last": 1, "fragment": 7}. Values read are unsigned.
"""

import random
from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.bench import Bench


class _Payload:
    def __init__(self, dut: Any, stream: str) -> None:
        prefix = f"{stream}_payload"
        self.fields = {
            name.removeprefix(prefix).lstrip("_"): handle
            for name, handle in dut._items()
            if name == prefix or name.startswith(prefix + "_")
        }
        self.plain = list(self.fields) == [""]
        self.vector = bool(self.fields) and all(name.isdigit() for name in self.fields)
        if self.vector:
            self.fields = dict(sorted(self.fields.items(), key=lambda field: int(field[0])))

    def write(self, item: Any) -> None:
        """Fields that a dict leaves out are zero."""
        if self.plain:
            item = {"": item}
        elif self.vector:
            item = dict(zip(self.fields, item, strict=True))
        assert item.keys() <= self.fields.keys(), f"the fields are {list(self.fields)}"
        for name, handle in self.fields.items():
            handle.value = int(item.get(name, 0))

    def scramble(self) -> None:
        for handle in self.fields.values():
            handle.value = random.getrandbits(len(handle))

    def read(self) -> Any:
        values = [int(handle.value) for handle in self.fields.values()]
        if self.plain:
            return values[0]
        return values if self.vector else dict(zip(self.fields, values, strict=True))


class _End:
    """`stalls` is the share of cycles withheld, and `cycles` the cycle of every transfer."""

    def __init__(self, bench: "Bench", name: str, stalls: float) -> None:
        self.bench, self.name, self.stalls = bench, name, stalls
        self.cycles: list[int] = []
        self._valid = getattr(bench.dut, f"{name}_valid")
        self._ready = getattr(bench.dut, f"{name}_ready", None)  # a Flow has none
        self._payload = _Payload(bench.dut, name)
        self._pause = 0

    def _stalled(self) -> bool:
        """Mostly single cycles, with a few pauses long enough to fill or drain a queue."""
        if self._pause:
            self._pause -= 1
            return True
        if self.stalls and random.random() < self.stalls:
            self._pause = random.randrange(64) if random.random() < 1 / 64 else 0
            return True
        return False


class Source(_End):
    """Offers items in order. Between them, the payload is noise."""

    def __init__(self, bench: "Bench", name: str, stalls: float) -> None:
        super().__init__(bench, name, stalls)
        self._queue: deque[Any] = deque()
        self.clear()

    def clear(self) -> None:
        self._queue.clear()
        self._offering = False
        self._valid.value = 0

    def send(self, items: Iterable[Any]) -> None:
        self._queue.extend(items)

    async def drained(self, limit: int | None = None) -> None:
        await self.bench.until(lambda: not self._queue, limit, f"{self.name} to be taken")

    def tick(self) -> None:
        was_offering = self._offering
        if was_offering:
            if self._ready is not None and not self._ready.value:
                return
            self._queue.popleft()
            self.cycles.append(self.bench.cycle)
        self._offering = bool(self._queue) and not self._stalled()
        if self._offering:
            self._payload.write(self._queue[0])
        elif was_offering:
            self._payload.scramble()
        if self._offering != was_offering:
            self._valid.value = int(self._offering)


class Sink(_End):
    """Collects `items`, and fails if an offer is withdrawn or changed before it is taken."""

    def __init__(self, bench: "Bench", name: str, stalls: float) -> None:
        super().__init__(bench, name, stalls)
        self.items: list[Any] = []
        self.on_item: Callable[[Any], None] = self.items.append
        self._taking = self._ready is None
        if self._ready is not None:
            self._ready.value = 0
        self.clear()

    def clear(self) -> None:
        self.items.clear()
        self._refused: Any = None

    async def take(self, count: int, limit: int | None = None) -> list[Any]:
        await self.bench.until(lambda: len(self.items) >= count, limit, f"{count} of {self.name}")
        taken = self.items[:count]
        del self.items[:count]
        return taken

    def tick(self) -> None:
        offered = self._payload.read() if self._valid.value else None
        assert self._refused in (None, offered), f"{self.name} changed while it was stalled"
        self._refused = None if self._taking else offered
        if self._taking and offered is not None:
            self.cycles.append(self.bench.cycle)
            self.on_item(offered)
        if self._ready is not None and self._taking == self._stalled():
            self._taking = not self._taking
            self._ready.value = int(self._taking)
