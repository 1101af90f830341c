"""A token bucket for each client."""

import time
from collections import OrderedDict
from collections.abc import Callable

BURST_SECONDS = 2
MAX_CLIENTS = 10_000


class RateLimit:
    """For one thread. It forgets the clients that have been quiet longest."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = per_second
        self._burst = max(1.0, BURST_SECONDS * per_second)
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def delay(self, client: str) -> float:
        """Count a request and return 0, or return the seconds until one would be admitted."""
        now = self._clock()
        credit, then = self._buckets.pop(client, (self._burst, now))
        credit = min(self._burst, credit + (now - then) * self._rate)
        self._buckets[client] = (credit - 1 if credit >= 1 else credit, now)
        if len(self._buckets) > MAX_CLIENTS:
            self._buckets.popitem(last=False)
        return max(0.0, (1 - credit) / self._rate)
