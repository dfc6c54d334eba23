"""Where a journaled change's profile is today, and whether the user chose that profile."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .. import paths
from ..hermes.home import Home
from ..homes.record import Location, folder_of, record_in, sole_profile
from .plan import C, Change, runs
from .profile import CreateProfile
from .repo_file import RepoFile
from .session import CloseSession

_UNKNOWN = ""  # the place of a profile that is not made yet


class Places:
    def __init__(self, home: Home) -> None:
        record = record_in(paths.home_dir(home.key))
        self.home = home
        self._by_id = {place.id: place for place in record.places} if record else {}
        self._present = {it.folder: it for it in self._by_id.values() if not it.is_gone}

    def stamped(self, changes: Iterable[C]) -> list[C]:
        """For the journal: each with the id of its place."""
        stamped = []
        for run in runs(changes):
            place = self._present.get(folder_of(run[0].store))
            stamped += [replace(it, place_id=place.id if place else _UNKNOWN) for it in run]
        return stamped

    def located(self, changes: Iterable[C]) -> list[C]:
        """From the journal: each in this home, under its profile's present name."""
        located = []
        for run in runs(changes):
            fields = {} if isinstance(run[0], RepoFile) else self._present_fields(run[0])
            located += [replace(change, **fields) for change in run] if fields else run
        return located

    def absence(self, change: Change) -> str | None:
        """Why nothing may be written where the change was made."""
        folder = change.place.path
        if isinstance(change, RepoFile):
            return None if folder.is_dir() else f"The repository is no longer at {folder}."
        if self._is_superseded(change):
            return (
                f"Its profile is gone. The profile that is now called {change.profile} is another."
            )
        if folder.is_dir() or isinstance(change, CreateProfile):
            return None
        return f"Its profile is gone: there is no {folder}."

    def chosen(self, changes: Iterable[Change], profile: str | None) -> Iterator[int]:
        """The positions of those changes that lie within `profile`, and within `--home`."""
        start = 0
        for run in runs(changes):
            if self._is_chosen(run[0], sole_profile(self.home, profile)):
                yield from range(start, start + len(run))
            start += len(run)

    def _is_chosen(self, change: Change, profile: str | None) -> bool:
        if profile is None:
            return True
        if isinstance(change, CreateProfile) and change.source == profile:
            return True  # `lane create --profile` names the source
        if change.profile != profile or self._is_superseded(change):
            return False
        # `--home` can name a second store in a profile's folder, such as a backup.
        stores = [str(it.store) for it in self.home.profiles if it.name == profile]
        return not (isinstance(change, CloseSession) and stores) or change.store in stores

    def _is_superseded(self, change: Change) -> bool:
        place = self._place_of(change)
        return bool(place and place.is_gone and place.folder in self._present)

    def _place_of(self, change: Change) -> Location | None:
        if isinstance(change, RepoFile):
            return None
        if change.place_id is not None:
            return self._by_id.get(change.place_id)
        folder = folder_of(change.store)
        return next((it for it in self._by_id.values() if it.first_folder == folder), None)

    def _present_fields(self, change: Change) -> dict[str, Any]:
        place, folder = self._place_of(change), folder_of(change.store)
        fields: dict[str, Any] = {"place_id": place.id} if place else {}
        if place and place.folder != folder:
            folder = place.folder
            fields |= {"profile": place.name, "first_profile": change.shelf}
        fields["store"] = str(self.home.root / folder / Path(change.store).name)
        return {name: value for name, value in fields.items() if getattr(change, name) != value}
