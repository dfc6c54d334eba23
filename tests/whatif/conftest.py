import pytest

from .helpers import CONFIG


@pytest.fixture
def home(home):
    home.write("config.yaml", CONFIG)
    return home
