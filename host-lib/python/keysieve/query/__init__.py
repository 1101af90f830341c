"""The query language: see docs/queries.md."""

from keysieve._plan import MAX_QUERY_KEYWORDS, Plan, QueryError
from keysieve.query._parser import MAX_QUERY_DEPTH, MAX_QUERY_LENGTH
from keysieve.query._query import Query

__all__ = [
    "MAX_QUERY_DEPTH",
    "MAX_QUERY_KEYWORDS",
    "MAX_QUERY_LENGTH",
    "Plan",
    "Query",
    "QueryError",
]
