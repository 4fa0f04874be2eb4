"""One workspace's numbers, in Prometheus's text format."""

from collections.abc import Iterator
from itertools import groupby

from prometheus_client import Histogram, Metric, generate_latest

from memseek.sdk.operation import Json

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)


class RequestMetrics:
    """Kept for each workspace apart, because a key may see only its own."""

    def __init__(self) -> None:
        self._seconds = Histogram(
            "memseek_request_seconds",
            "Time that this server process spent on operations, over HTTP and MCP.",
            ["operation", "status"],
            buckets=_BUCKETS,
            registry=None,
        )

    def observe(self, operation: str, status: int, seconds: float) -> None:
        self._seconds.labels(operation, status).observe(seconds)

    def exposition(self, gauges: list[Json]) -> bytes:
        """`gauges` are the database's, in name order."""
        return generate_latest(_Snapshot([*_families(gauges), *self._seconds.collect()]))


class _Snapshot(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


def _families(gauges: list[Json]) -> Iterator[Metric]:
    for (name, description), samples in groupby(gauges, lambda gauge: (gauge["name"], gauge["help"])):
        family = Metric(name, description, "gauge")
        for sample in samples:
            family.add_sample(name, sample["labels"], sample["value"])
        yield family
