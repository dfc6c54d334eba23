"""The imports of earlier releases."""

from importlib import import_module

import pytest

from hermes_lens.data.aliases import MOVED


def resolved(place):
    module, _, name = place.partition(":")
    found = import_module(f"hermes_lens.data.{module}")
    return {name: getattr(found, name)} if name else vars(found)


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_an_old_import_gives_the_very_thing_that_moved(old, new):
    module, _, name = old.partition(":")
    former = import_module(f"hermes_lens.data.{module}")
    for now_called, thing in resolved(new).items():
        if not now_called.startswith("_"):
            assert getattr(former, name or now_called) is thing
    assert not hasattr(former, "never_there")
