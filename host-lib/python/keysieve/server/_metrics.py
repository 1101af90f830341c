"""What the server tells Prometheus. No label carries anything that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from keysieve.archive.store import SearchResult


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._counter("requests", "Requests answered", "operation", "status")
        self.request_seconds = Histogram(
            "keysieve_request_seconds",
            "Time to answer a request",
            ["operation"],
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300),
            registry=self.registry,
        )
        self.uploaded_bytes = self._counter("uploaded_bytes", "Bytes of accepted segments")
        self.searches = self._counter("searches", "Searches answered")
        self.waiting = self._gauge("searches_waiting", "Searches waiting for the next pass")
        self.standing_backlog = self._gauge("standing_backlog", "Untested (label, segment) pairs")
        self.card_lost = self._gauge("device_lost", "1 while the CPU stands in for the device")
        self.fallbacks = self._counter("fallbacks", "Jobs that the CPU did for a lost device")
        self._passes = self._counter("passes", "Scans", "kind", "device")
        self._tests = self._counter("tests", "Trapdoor and ciphertext pairs", "kind", "device")
        self._seconds = self._counter("scan_seconds", "Time spent scanning", "kind", "device")
        self._cycles = self._counter("device_cycles", "By a card's counter", "kind", "device")

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"keysieve_{name}", meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(f"keysieve_{name}", meaning, registry=self.registry)

    def count_pass(self, kind: str, result: SearchResult) -> None:
        stats = result.stats
        self.fallbacks.inc(bool(result.notice))
        self._passes.labels(kind, stats.device).inc()
        self._tests.labels(kind, stats.device).inc(stats.tests)
        self._seconds.labels(kind, stats.device).inc(stats.seconds)
        self._cycles.labels(kind, stats.device).inc(stats.cycles)
