"""The driver through real libusb, against the Verilated core."""

import errno
import random

import pytest

from _keysieve.spec import protocol, usb

REPLY_OVERHEAD = protocol.HEADER.size + 2 * protocol.CHECK_BYTES
COMMAND_OVERHEAD = protocol.HEADER.size + 2 * usb.WORD_BYTES
EDGES = (511, 512, 513, 1024)
# The payload, the command frame and the reply frame each land on every edge.
SIZES = [edge - less for edge in EDGES for less in (0, COMMAND_OVERHEAD, REPLY_OVERHEAD)]


def test_messages_around_the_packet_size(board, connect):
    client = connect()
    for size in [0, 1, *SIZES, 16384 - REPLY_OVERHEAD, 16384, protocol.MAX_REPLY_PAYLOAD]:
        assert client("echo", size) == "OK", size
    assert {0, usb.PACKET_BYTES} <= set(board.reply_packet_sizes)
    assert board.resets == 1
    assert min(board.most_in_flight[e] for e in (usb.COMMAND_ENDPOINT, usb.REPLY_ENDPOINT)) >= 4


@pytest.mark.parametrize("packet_bytes", [usb.PACKET_BYTES, 511, 7])
def test_empty_and_short_packets(board, connect, packet_bytes):
    board.empty_packets, board.packet_bytes = True, packet_bytes
    client = connect()
    assert [client("echo", size) for size in EDGES] == ["OK"] * len(EDGES)


@pytest.mark.parametrize("length", [2, 512, 20_001])
def test_stale_bytes_at_open(board, connect, length):
    magic = protocol.MAGIC.to_bytes(4, "little")
    board.stale = (magic + random.Random(length).randbytes(length))[:length]
    client = connect()
    assert (client.opened, client("echo", 100)) == ("OK", "OK")
    assert sum(board.reply_packet_sizes) > length


@pytest.mark.parametrize("endpoint", [usb.COMMAND_ENDPOINT, usb.REPLY_ENDPOINT])
@pytest.mark.parametrize("packets", [3, 4])
def test_a_stall_is_named_and_then_cleared(board, connect, endpoint, packets):
    client = connect()
    board.mishap = packets * usb.PACKET_BYTES, lambda: board.halt(endpoint)
    assert client("echo", 60_000) == "ERR_USB_STALL"
    assert client("echo", 60_000) == "OK"


@pytest.mark.parametrize("empty_packets", [False, True])
def test_a_silent_board_times_out_and_then_recovers(board, connect, empty_packets):
    client = connect()
    client("timeout", 100)
    board.silent, board.empty_packets = True, empty_packets
    assert client("echo", 1000) == "ERR_DEVICE_TIMEOUT"
    client("timeout", 2000)
    board.silent = False
    assert client("echo", 1000) == "OK"


def test_an_unanswered_request_times_out(board, connect):
    board.deaf = True
    assert connect().opened == "ERR_DEVICE_TIMEOUT"


@pytest.mark.parametrize("error", [errno.ESHUTDOWN, errno.ENODEV, errno.EPROTO, errno.EILSEQ])
def test_unplugging_has_one_name(board, connect, error):
    client = connect()
    board.mishap = 30_000, lambda: board.unplug(error)
    assert client("echo", 60_000) == "ERR_DEVICE_LOST"
    assert client("echo", 1) == "ERR_DEVICE_LOST"


def test_an_open_card_follows_its_board_to_another_port(plug, connect):
    first = plug("1-4", "blue")
    client = connect("usb:blue")
    first.unplug()
    assert client("echo", 8) == "ERR_DEVICE_LOST"
    other = plug("1-1", "red")
    assert client("echo", 8) == "ERR_DEVICE_LOST"
    again = plug("2-3.1", "blue")
    assert client("echo", 8) == "OK"
    assert (other.resets, again.resets) == (0, 1)


def test_closing_resets_the_core(board, connect):
    connect().close()
    assert board.resets == 2


def test_choice_by_serial_number_or_port(plug, connect):
    boards = plug("1-1", "red"), plug("1-2.4", "green"), plug("3-1", "blue")

    def opened(name):
        return connect(name).opened, [board.resets for board in boards]

    assert opened("usb:1-2") == opened("usb:gree") == ("ERR_DEVICE_ABSENT", [0, 0, 0])
    assert opened("usb:") == opened("usb:" + "x" * 40) == ("ERR_DEVICE_NAME", [0, 0, 0])
    assert opened("usb:red") == ("OK", [1, 0, 0])
    assert opened("usb:1-1") == ("ERR_DEVICE_BUSY", [1, 0, 0])
    assert opened("usb:3-1") == ("OK", [1, 0, 1])
    assert opened("usb") == ("OK", [1, 1, 1])
    assert opened("usb") == ("ERR_DEVICE_BUSY", [1, 1, 1])


def test_another_prototype_with_the_test_identifiers_is_left_alone(plug, connect):
    stranger = plug(protocol=0)
    assert connect().opened == "ERR_DEVICE_ABSENT"
    assert stranger.resets == 0
