"""Derives keysieve/keywords/unicode.json. The table is frozen: a test compares it with this."""

import itertools
import json
import sys
import unicodedata


def ranges(code_points):
    runs = itertools.groupby(enumerate(code_points), lambda pair: pair[1] - pair[0])
    return " ".join(f"{run[0][1]:x}-{run[-1][1]:x}" for run in (list(run) for _, run in runs))


def derive():
    categories = [unicodedata.category(chr(code)) for code in range(sys.maxunicode + 1)]
    in_word = [c for c, kind in enumerate(categories) if kind[0] in "LM" or kind == "Nd"]
    folds = ((c, chr(c).casefold()) for c, kind in enumerate(categories) if kind != "Cn")
    return {
        "version": unicodedata.unidata_version,
        "source": "Derived from the Unicode Character Database, (c) Unicode, Inc.",
        "word": ranges(sorted([*in_word, ord("_")])),
        "unassigned": ranges(c for c, kind in enumerate(categories) if kind == "Cn"),
        "fold": " ".join(
            f"{code:x}:" + ",".join(f"{ord(part):x}" for part in folded)
            for code, folded in folds
            if folded != chr(code)
        ),
    }


if __name__ == "__main__":
    print(json.dumps(derive(), indent=2))
