import pytest


@pytest.fixture(autouse=True, scope="session")
def _private_state(tmp_path_factory):
    """Keeps the journals of ingests out of the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
