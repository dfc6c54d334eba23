"""How a refresh reaches the archive. A fault of that costs a warning."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...archive.archive import Archive
from ...archive.format import ArchiveError
from ...hermes.home import DEFAULT_PROFILE, Home, Profile
from .earlier import NAMED_DEFAULT


def make_ready(archive: Archive, warnings: list[str]) -> None:
    with warned(warnings):
        archive.absorb_joined()


def is_archived(profile: Profile) -> bool:
    """Another store that `--home` names, such as a backup, is looked at as it is."""
    return profile.store.name == "state.db"


def archived_name(home: Home, profile: Profile) -> str:
    """Its name in the whole home, whatever `--home` has named."""
    if profile.own_name == DEFAULT_PROFILE and profile.path != home.root:
        return NAMED_DEFAULT
    return profile.own_name


@contextmanager
def warned(warnings: list[str]) -> Iterator[None]:
    try:
        yield
    except ArchiveError as error:
        warning = (
            f"{error} Until that is fixed, pruned sessions and the calls of rotated logs may be"
            " missed, and today's config and prices may be used for past days."
        )
        if warning not in warnings:
            warnings.append(warning)
