"""How a refresh reaches the archive. A fault of that costs a warning."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...archive.archive import Archive
from ...archive.format import ArchiveError
from ...hermes.home import DEFAULT_PROFILE, Home, Profile
from ...homes.relocating import follow
from .earlier import NAMED_DEFAULT


def ready_archive(home: Home, warnings: list[str]) -> Archive:
    follow(home, warnings)  # or the archive might be that of another home
    archive = Archive(home)
    with warned(warnings):
        archive.absorb_joined()
    return archive


def archived_name(home: Home, profile: Profile) -> str:
    """Its name in the whole home, whatever `--home` has named."""
    if profile.name == DEFAULT_PROFILE and profile.path != home.root:
        return NAMED_DEFAULT
    return profile.name


@contextmanager
def warned(warnings: list[str]) -> Iterator[None]:
    try:
        yield
    except ArchiveError as error:
        warning = (
            f"{error} Until that is mended, calls of rotated logs may be missed, and today's"
            " config and prices may stand for the past."
        )
        if warning not in warnings:
            warnings.append(warning)
