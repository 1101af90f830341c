"""The cards that are plugged into this machine."""

from dataclasses import dataclass

from keysieve._native import check, ffi, lib, text

__all__ = ["Card", "find"]


@dataclass(frozen=True)
class Card:
    """`name` opens it as a Device. Unless it is `ready`, `problem` says what is missing."""

    name: str
    board: str
    ready: bool
    problem: str


def find() -> list[Card]:
    """Opens no card, so it neither disturbs one that is in use nor sees that it is."""
    count = ffi.new("size_t *")
    while True:
        cards = ffi.new("ks_card_info[]", count[0])
        check(lib.ks_cards_find(cards, len(cards), count), "looking for cards")
        if count[0] <= len(cards):
            return [
                Card(text(c.name), text(c.board), c.status == lib.KS_OK, text(c.problem))
                for c in cards[0 : count[0]]
            ]
