import pytest

from .plugin import Recorder


@pytest.fixture
def recorder(home, lens):
    assert lens.json("recorder", "install", "--yes")["applied"]
    return Recorder(home.path)
