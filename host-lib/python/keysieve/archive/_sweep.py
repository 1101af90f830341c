"""A search for any of a long list of literal texts.

The list goes to the store in parts, so that neither side ever holds all its trapdoors. The store
gives one set of records for many texts at once, and the plaintext tells which texts a record has.
"""

import datetime
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from keysieve._files import StrPath
from keysieve._plan import Plan
from keysieve.archive._grep import CLOCK, Choice, Hits
from keysieve.archive._opener import Hit
from keysieve.archive._scope import Scope
from keysieve.archive._trapdoors import drafts, share_of
from keysieve.archive.keys import SecretKey
from keysieve.archive.queries import BlindQuery
from keysieve.archive.store import Progress, SearchResult, Store, joined, open_store
from keysieve.device import Device
from keysieve.keywords import Rules
from keysieve.query import Indicators, Literals, Query
from keysieve.readers import Clock, Record

PART_TRAPDOORS = 4096  # 16 MiB at peks-2048
_UNION_TRAPDOORS = 512  # in one query, which a client cannot split for a server with lower limits
_REFUSALS = 5  # that are told


def _unions(queries: Iterable[BlindQuery], most: int) -> Iterator[BlindQuery]:
    """Fewer queries with the same hits in all. Those join that the same segments answer."""
    groups: dict[tuple[object, ...], list[list[BlindQuery]]] = defaultdict(list)
    sizes: dict[tuple[object, ...], int] = defaultdict(lambda: most)
    for query in queries:
        needs, size = (query.barred, query.fields, query.patterns), len(query.operands) or 1
        if sizes[needs] + size > most:
            groups[needs].append([])
            sizes[needs] = 0
        groups[needs][-1].append(query)
        sizes[needs] += size
    for group in (group for alike in groups.values() for group in alike):
        operands = tuple(number for query in group for number in query.operands)
        yield group[0]._replace(plan=Plan._any_of([q.plan for q in group]), operands=operands)


def _as_one_query(result: SearchResult) -> SearchResult:
    (answer,) = result.answers
    hits: dict[str, int] = {}
    for bitmaps in answer.hits:
        for segment, bitmap in bitmaps.items():
            hits[segment] = hits.get(segment, 0) | bitmap
    left_out = sorted({segment for segments in answer.unindexed.values() for segment in segments})
    unindexed = {0: left_out} if left_out else {}
    return result._replace(answers=[answer._replace(hits=[hits], unindexed=unindexed)])


class _Matcher:
    """A hit is tested once, though it is asked about again as it is given out."""

    uses_time = False

    def __init__(self, texts: Sequence[str]) -> None:
        self._literals = Literals(texts)
        self._record: Record | None = None
        self._found: list[str] = []

    def found_in(self, record: Record, rules: Rules) -> list[str]:
        if record is not self._record:
            self._record, self._found = record, self._literals.found_in(record, rules)
        return self._found

    def matches(self, record: Record, rules: Rules) -> bool:
        return bool(self.found_in(record, rules))


class Sweep(Hits):
    """The hits of `sweep`. `costs` counts its trapdoors, and this process's time for each stage."""

    _query: _Matcher
    costs: dict[str, float]

    def matched(self, hit: Hit) -> list[str]:
        """The indicators that a hit has, in the order of the list."""
        return self._query.found_in(hit.record, self._rules[hit.id.segment])


def sweep(
    key: SecretKey,
    store: Store | StrPath,
    indicators: Indicators | Iterable[str],
    *,
    since: datetime.date | None = None,
    until: datetime.date | None = None,
    own_times: bool = False,
    clock: Clock | None = CLOCK,
    max_count: int | None = None,
    device: Device | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """`grep` for the records that have any of these texts, in which nothing is syntax.

    Strings are taken as they stand; `Indicators.read` cleans a list first.
    """
    listed = Indicators.of(indicators)
    texts, opened = listed.texts, open_store(store)
    zone = (clock or CLOCK).zone
    refusals: dict[str, None] = {}
    costs: dict[str, float] = defaultdict(int)

    def queries(scope: Scope) -> Iterator[Query]:
        for text in texts:
            yield (query := Query.literal(text, scope.rules))
            if len(refusals) < _REFUSALS:
                refusals.update(dict.fromkeys(scope.refusals(query)))

    def search(scope: Scope, progress: Progress | None = None) -> SearchResult:
        results: list[SearchResult] = []
        done = 0
        for draft in drafts(queries(scope), len(scope.epochs), scope.patterns, PART_TRAPDOORS):
            advanced = share_of(progress, done, len(draft.queries), len(texts))
            done += len(draft.queries)
            most = max(_UNION_TRAPDOORS // max(len(scope.epochs), 1), 1)
            draft.queries = list(_unions(draft.queries, most))
            begun = time.process_time()
            file = draft.finish(key, scope.epochs, device, advanced)
            made = time.process_time()
            part = opened.search([file.to_bytes()], device=device)
            costs["trapdoors"] += file.trapdoor_count
            costs["trapdoor_cpu_seconds"] += made - begun
            costs["search_cpu_seconds"] += time.process_time() - made
            part.answers[0].require_key(key.public_key.key_id)
            results = [_as_one_query(joined([*results, part]))]
        return results[0]

    scope = Scope(key, opened, since, until, zone, own_times)
    hits = Sweep(
        key,
        opened,
        _Matcher(texts),
        search(scope, progress),
        list(refusals),
        Choice(scope.period, clock, max_count),
        lambda: search(Scope(key, opened, since, until, zone, own_times)),
    )
    hits.costs = costs
    hits.remarks += scope.network_remarks(listed._has_network) + scope.mail_remarks()
    return hits
