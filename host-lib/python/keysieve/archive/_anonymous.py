"""Fetching sealed records so that the store learns only their blocks: see docs/pir.md."""

from collections.abc import Sequence

from keysieve import pir
from keysieve.archive.errors import NotFoundError
from keysieve.archive.store import Store
from keysieve.device import Device


def fetch_anonymously(
    store: Store, segment: str, indexes: Sequence[int], records: int, k: int, device: Device | None
) -> list[bytes]:
    """Like Store.fetch, for a segment of `records` records. Each query has a key of its own."""
    sealed = []
    for index in indexes:
        if not 0 <= index < records:
            raise NotFoundError(f"no record {segment}:{index}: the segment holds {records}")
        key = pir.SecretKey.generate("rlwe")
        query = key.query(k, index, total_rows=records, device=device)
        answer = store.retrieve(segment, query, device=device)
        sealed.append(key.decode(answer, index, device=device, name=f"the answer from {segment}"))
    return sealed
