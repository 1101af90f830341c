"""Holds a card open for a test, in a process of its own under umockdev: card_client.py NAME.

It prints the status of opening, and then that of each line of input: `echo BYTES`, `timeout MS`.
"""

import random
import sys

from _keysieve.spec.protocol import Opcode
from support import internals

ffi, lib = internals("driver/card.h")


def report(status):
    print(ffi.string(lib.ks_status_name(status)).decode(), flush=True)


def echo(card, length):
    message = random.randbytes(length)
    payload, answer = ffi.new("uint8_t[]", message), ffi.new("uint8_t[]", length)
    command = {"opcode": Opcode.ECHO, "payload": payload, "length": length}
    status = lib.ksi_card_call(card, ffi.new("ksi_card_command *", command), answer, length)
    assert status != lib.KS_OK or bytes(answer) == message
    return status


def timeout(card, milliseconds):
    lib.ksi_card_set_timeout(card, milliseconds)
    return lib.KS_OK


if __name__ == "__main__":
    opened = ffi.new("ksi_card **")
    report(lib.ksi_card_open(opened, sys.argv[1].encode()))
    for word, number in map(str.split, sys.stdin):
        report({"echo": echo, "timeout": timeout}[word](opened[0], int(number)))
    lib.ksi_card_close(opened[0])
