"""Epochs as the library numbers them: YYYYMMDD, with DD = 0 for a month, or 0 for none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from _keysieve.spec.archive import Epochs

if TYPE_CHECKING:
    from datetime import date


def number(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def containing(day: int, epochs: Epochs) -> int:
    """The epoch of this kind in which a day, or a finer epoch, lies."""
    return {Epochs.NONE: 0, Epochs.MONTH: day - day % 100, Epochs.DAY: day}[epochs]


def to_text(epoch: int) -> str | None:
    if not epoch:
        return None
    month = f"{epoch // 10_000:04}-{epoch // 100 % 100:02}"
    return f"{month}-{epoch % 100:02}" if epoch % 100 else month


def from_text(text: str | None) -> int:
    return int((text or "0").replace("-", "").ljust(8, "0"))
