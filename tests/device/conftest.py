import pytest

from keysieve import Device


@pytest.fixture(scope="session")
def sim():
    with Device("sim") as device:
        yield device
