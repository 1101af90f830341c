"""A board, from host-lib/spec/pcie.toml and its own folder."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from _keysieve.spec import pcie

FPGA = Path(__file__).resolve().parents[1]
NAMES = [row.name for row in pcie.BOARDS]


@dataclass(frozen=True)
class Board:
    row: pcie.BoardsRow
    available: dict[str, int]
    hard_block: dict[str, str]  # settings of the PCIe IP that only this board needs

    @classmethod
    def named(cls, name: str) -> "Board":
        facts = tomllib.loads((FPGA / name / "board.toml").read_text())
        return cls(pcie.BOARDS[NAMES.index(name)], facts["available"], facts.get("hard_block", {}))
