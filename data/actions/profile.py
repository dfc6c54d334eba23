"""Making a new Hermes profile, with Hermes's own command."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..files import JSON_LIMIT, read_bytes
from ..hermes.home import Profile
from ..hermes.storage import has_sessions
from ..hermes.worker import SOUL_FILE, create_profile, create_words
from .config import set_config
from .file import write_file
from .plan import Change, Changed, State
from .quarantine import shelf_name


class CreateProfile(Change, frozen=True, kw_only=True, tag="profile"):
    """`place` is the new profile. Undoing moves it to the quarantine, until it has a session."""

    source: str
    source_path: str
    clone: bool
    settings: dict[str, Any]
    soul: str

    @property
    def detail(self) -> str:
        def spelled(value: object) -> str:
            return str(value).lower() if isinstance(value, bool) else str(value)

        unset = ", ".join(key for key, value in self.settings.items() if value is None)
        return "\n".join(
            [
                f"hermes -p {self.source} {' '.join(create_words(self.profile, self.clone))}",
                "config.yaml:",
                *(f"+ {k}: {spelled(v)}" for k, v in self.settings.items() if v is not None),
                *([f"- {unset}"] if self.clone else []),
                f"{SOUL_FILE}:",
                *(f"+ {line}" for line in self.soul.splitlines()),
            ]
        )

    def state(self, vault: Path) -> State:
        place = self.place
        if not os.path.lexists(place.path):
            return "pending"
        ours = read_bytes(place.path / SOUL_FILE, JSON_LIMIT) == self.soul.encode()
        return "applied" if ours and not has_sessions(place) else "changed"

    def hindrance(self, vault: Path, state: State) -> str | None:
        if state == "changed" and has_sessions(self.place):
            return "The profile now has sessions, which would be removed with it."
        return super().hindrance(vault, state)

    def shift(self, vault: Path, forward: bool) -> None:
        place = self.place
        if self.state(vault) != ("pending" if forward else "applied"):
            raise Changed(f"{place.path} has changed since{' the preview' if forward else ''}.")
        if not forward:
            vault.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(place.path, vault / shelf_name(self.shelf))
            with suppress(OSError):  # it stays if it holds other profiles
                place.path.parent.rmdir()
            return
        create_profile(Profile.at(self.source, Path(self.source_path)), self.profile, self.clone)
        try:
            config = set_config(place, self.settings, self.why)
            for change in (config, write_file(place, SOUL_FILE, self.soul.encode(), self.why)):
                if change:
                    change.shift(vault, forward=True)
        except BaseException:
            shutil.rmtree(place.path)  # made a moment ago, and of no use without its limits
            raise
