import pytest

from server.harness import Corpus, Server


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("KEYSIEVE_TOKEN", raising=False)
    monkeypatch.delenv("KEYSIEVE_CA", raising=False)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return Corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "store") as running:
        yield running
