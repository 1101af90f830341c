"""Sums Verilator's coverage files: coverage_report.py FOLDER. Fails if too few lines were run."""

import collections
import re
import sys
from pathlib import Path

REQUIRED_LINE_SHARE = 0.95
KINDS = {"line": "lines", "branch": "lines", "toggle": "toggles"}


def points(folder: Path) -> dict[tuple[str, str, str], int]:
    """Counts by kind, module and place. A module's instances count as one."""
    counts: dict[tuple[str, str, str], int] = collections.Counter()
    for path in folder.glob("*.dat"):
        for key, count in re.findall(r"^C '(.*)' (\d+)$", path.read_text(), re.MULTILINE):
            fields = dict(field.split("\x02") for field in key.split("\x01")[1:])
            if not fields["f"].endswith("VexRiscv.v"):
                kind, module = fields["page"].removeprefix("v_").split("/")
                place = f"{fields['f']}:{fields['l']}:{fields['n']} {fields['o']}"
                counts[KINDS[kind], module, place] += int(count)
    return counts


def main(folder: Path) -> None:
    counts = points(folder)
    shares = {}
    for wanted in ("lines", "toggles"):
        hits = [count > 0 for (kind, _, _), count in counts.items() if kind == wanted]
        shares[wanted] = sum(hits) / max(len(hits), 1)
        print(f"{wanted}: {sum(hits):,} of {len(hits):,} ({shares[wanted]:.1%})")
    missed = sorted(" ".join(point) for point, count in counts.items() if not count)
    (folder / "missed.txt").write_text("\n".join(missed) + "\n")
    print(f"What was missed is in {folder / 'missed.txt'}")
    if shares["lines"] < REQUIRED_LINE_SHARE:
        sys.exit(f"coverage: below {REQUIRED_LINE_SHARE:.0%} of lines")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
