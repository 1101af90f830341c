import functools
from pathlib import Path

import pytest

from keysieve import peks

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(scope="session")
def key_for():
    return functools.cache(lambda name: peks.SecretKey.load(FIXTURES / f"{name}.key"))
