import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent))

from mock_board import Board
from mock_usbfs import Testbed


@pytest.fixture
def testbed():
    testbed = Testbed()
    yield testbed
    testbed.close()
    for device in testbed.devices:
        assert not device.faults, device.faults[0]
        assert device.is_drained(), "the driver left transfers in flight"
        assert device.owner is None or not device.plugged, "the driver kept the interface"


@pytest.fixture
def plug(testbed):
    def plug(port="1-4", serial="keysieve", **options):
        board = Board()
        board.plug_into(testbed, port, serial, **options)
        return board

    return plug


@pytest.fixture
def board(plug):
    return plug()


class Client:
    """A process that holds a card open. `opened` and each call give the name of a status."""

    def __init__(self, name, env):
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("card_client.py"), name],
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.opened = self._status()

    def _status(self):
        return self._process.stdout.readline().strip().removeprefix("KS_")

    def __call__(self, word, number):
        print(word, number, file=self._process.stdin, flush=True)
        return self._status()

    def close(self):
        if self._process.returncode is None:
            self._process.communicate()
            assert self._process.returncode == 0


@pytest.fixture
def connect(testbed):
    clients = []

    def connect(name="usb"):
        clients.append(Client(name, testbed.env))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
