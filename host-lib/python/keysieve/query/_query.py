"""A query on the owner's side."""

import functools
from collections.abc import Callable, Iterable, Iterator

from keysieve._plan import QueryError
from keysieve.keywords import Policy, Rules, fold, known_rules, needed_words
from keysieve.query._parser import Node, Not, Term, parse
from keysieve.query._period import Period
from keysieve.query._plaintext import Plaintext
from keysieve.query._planner import plan, plan_for_field
from keysieve.readers import Clock, Document, Record

_CLOCK = Clock()


def _leaves(node: Node) -> Iterator[Term | Period]:
    if isinstance(node, Term | Period):
        yield node
    else:
        for operand in (node.operand,) if isinstance(node, Not) else node.operands:
            yield from _leaves(operand)


def _terms(node: Node) -> Iterator[Term]:
    return (leaf for leaf in _leaves(node) if isinstance(leaf, Term))


def is_network(folded: str) -> bool:
    return "/" in folded and bool(Rules.STANDARD.equivalents(folded))


class Query:
    """A parsed query. `keywords` are those it needs trapdoors for, as `plan` numbers them.

    It can search segments that were indexed by any of `rules`: by default, all that there are.
    Fewer may take fewer keywords. `clock` reads the times that `date:A..B` compares.
    """

    _clock = _CLOCK

    def __init__(self, text: str, rules: Iterable[int] = (), *, clock: Clock = _CLOCK) -> None:
        self._clock = clock
        self._set(text, parse(text, clock.zone), rules)

    def _set(self, text: str, tree: Node, rules: Iterable[int]) -> None:
        self.text, self._tree, self.rules = text, tree, known_rules(rules)
        self.keywords, self.plan = plan(tree, self.rules)
        self._names = dict.fromkeys(term.field for term in _terms(tree) if term.field)

    @classmethod
    def literal(cls, text: str, rules: Iterable[int] = ()) -> "Query":
        """The query for one text, in which nothing is syntax."""
        query = cls.__new__(cls)
        query._set(text, Term(fold(text)), rules)
        return query

    @classmethod
    def all_of(cls, queries: Iterable[str], rules: Iterable[int] = ()) -> "Query":
        """The conjunction of several queries."""
        kinds = known_rules(rules)
        parts = [cls(text, kinds) for text in queries]
        return parts[0] if len(parts) == 1 else cls(" ".join(f"({p.text})" for p in parts), kinds)

    def __repr__(self) -> str:
        return f"Query({self.text!r})"

    def field_probes(self) -> dict[str, "Query"]:
        """For each field that the query names, one whose plan gives the records that have it."""
        probes = {}
        for name in self._names:
            if name != Document.BODY:  # a mail's has no marker
                probe = probes[name] = Query.__new__(Query)
                probe._set(f"{name}:", Term("", name), self.rules)
                probe.keywords, probe.plan = plan_for_field(name)
        return probes

    @functools.cached_property
    def uses_time(self) -> bool:
        """Whether it has a `date:A..B`, which only the plaintext can answer."""
        return any(isinstance(leaf, Period) for leaf in _leaves(self._tree))

    @property
    def has_network(self) -> bool:
        """Whether a term is like 192.0.2.0/24, which is mere text unless the rules decode."""
        return any(is_network(term.text) for term in _terms(self._tree))

    def needs(self) -> list[tuple[str | None, list[bytes]]]:
        """For each term, its field (if any) and the words that must have been indexed."""

        def needed(text: str) -> list[bytes]:
            return list(dict.fromkeys(w for rules in self.rules for w in needed_words(rules, text)))

        return [(term.field, needed(term.text)) for term in _terms(self._tree)]

    def require_word(self) -> "Query":
        """Raise if it has none: the index cannot narrow it down, so a search gives every record."""
        if not any(words for _, words in self.needs()):
            raise QueryError(f"the query {self.text[:80]!r} has no word: only words can be found")
        return self

    def check(self, policy: Policy) -> None:
        """Raise `UnindexedError` unless an index made under `policy` can answer this query."""
        if policy.restricted:
            for term in _terms(self._tree):
                policy._require(term.field, term.text)

    def matches(self, record: Record, rules: Rules = Rules.STANDARD) -> bool:
        """Whether `record` is a true hit. `rules` are those that indexed it."""
        return Plaintext(record, rules, self._names, self._clock).satisfies(self._tree)

    def conjunctions(self, count: Callable[[bytes], int], records: int) -> list[set[bytes]]:
        """For an index that can only intersect: each hit has all the keywords of some set.

        `count` says how many of the index's `records` have a keyword.
        """
        found = self.plan._conjunctions([count(keyword) for keyword in self.keywords], records)
        return [{self.keywords[number] for number in numbers} for numbers in found]
