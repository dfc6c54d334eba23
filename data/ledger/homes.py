"""How the reading of each of several homes went, from how that of its stores did."""

from collections.abc import Iterator, Mapping

from ..hermes.home import Home
from ..hermes.several import Homes
from .views import HomeState, StoreState


def home_states(home: Home, stores: Mapping[str, StoreState]) -> list[HomeState]:
    if not isinstance(home, Homes):
        return []
    errors = {name: absent.why for name, absent in home.absent.items()}
    for name, own in _by_home(home, stores).items():
        if all(state.error and not state.is_locked for state in own):
            errors[name] = own[0].error or ""
    return [HomeState(name, str(path), errors.get(name)) for name, path in home.places.items()]


def without_store(home: Home, stores: Mapping[str, StoreState]) -> Iterator[str]:
    """Among several homes, one that has no store at all is more likely lost than new."""
    for name, own in _by_home(home, stores).items():
        if all(state.is_missing for state in own):
            store = home.members[name].profiles[0].store
            yield f"The home {name} cannot be read: {store} does not exist."


def _by_home(home: Home, stores: Mapping[str, StoreState]) -> dict[str, list[StoreState]]:
    states: dict[str, list[StoreState]] = {}
    for profile in home.profiles:
        if profile.name in stores:
            states.setdefault(profile.home, []).append(stores[profile.name])
    return states
