"""What the flow knows of a board: its board.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Board:
    top: str
    part: list[str]  # as nextpnr's options
    options: list[str]  # more of them
    pins: Path
    core_clock: str  # the name of its net
    ceilings: dict[str, int]
    pin_budgets: dict[str, dict[str, float]]  # by clock: nanoseconds of `inputs` and `outputs`
    fixed_sieve: bool = False  # by floorplan.py, which knows only the 85F

    @classmethod
    def load(cls, path: Path) -> "Board":
        fields = tomllib.loads(path.read_text())
        fields["pins"] = path.with_name(fields["pins"])
        return cls(**fields)
