"""What the config said when a session was first seen. The archive makes that last."""

from collections.abc import Collection

from ...hermes.billing import configured_by
from ...hermes.config import Config
from ...hermes.home import Home, Profile
from ...hermes.records import Configured
from .archiving import archived_name, ready_archive, warned


def configs_of(
    home: Home, profile: Profile, sessions: Collection[str], warnings: list[str]
) -> dict[str, Configured]:
    """Today's config stands for those that are new, and for all if the archive has failed."""
    if not sessions:
        return {}
    archive = ready_archive(home, warnings)
    name, kept = archived_name(home, profile), dict[str, Configured]()
    with warned(warnings):
        kept = archive.configs(name, sessions)
    if len(kept) == len(sessions):
        return kept
    today = configured_by(Config.read(profile, []))  # whoever reads the context warns of it
    new = {id: today for id in sessions if id not in kept}
    with warned(warnings):
        archive.add_configs(name, new)
    return kept | new
