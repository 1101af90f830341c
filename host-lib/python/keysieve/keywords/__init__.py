"""Which keywords a record is found by: the tokeniser and the indexing policy."""

from keysieve.keywords._policy import MAX_KEYWORDS_PER_RECORD, LimitError, Policy, UnindexedError
from keysieve.keywords._tokens import split_keyword, words
from keysieve.keywords._unicode import UNICODE_VERSION

__all__ = [
    "MAX_KEYWORDS_PER_RECORD",
    "UNICODE_VERSION",
    "LimitError",
    "Policy",
    "UnindexedError",
    "split_keyword",
    "words",
]
