import pytest

from keysieve.archive import SecretKey
from support.archive import SET


@pytest.fixture(scope="session")
def key():
    return SecretKey.generate(SET)


@pytest.fixture(scope="session")
def other_key():
    return SecretKey.generate("peks-2048")


@pytest.fixture(scope="session")
def daily_key():
    return SecretKey.generate(SET, epochs="day", sender_secret=True)


@pytest.fixture(scope="session")
def monthly_key():
    return SecretKey.generate(SET, epochs="month")


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch, key):
    """Each test runs in a folder of its own, which has me.key and me.pub."""
    monkeypatch.chdir(tmp_path)
    key.save("me")
