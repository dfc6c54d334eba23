"""Whether Hermes's dashboard will show our tab in a profile, and if it will not, why."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import LensError
from ..files import read_json
from . import plugin
from .config import Config
from .home import Profile

State = Literal["not installed", "disabled", "hidden", "broken", "out of date", "installed"]

_AGAIN = "Run `hermes-lens dashboard install` again."
_PROBLEMS: dict[State, str] = {
    "disabled": f"config.yaml does not enable the plugin. {_AGAIN}",
    "hidden": "dashboard.hidden_plugins hides the tab. Show it on the dashboard's Plugins page.",
    "broken": f"The hermes-lens that the tab calls is no longer there. {_AGAIN}",
    "out of date": f"The tab's files are not those of this hermes-lens. {_AGAIN}",
}


@dataclass(frozen=True)
class DashboardStatus:
    profile: str
    state: State
    problem: str | None  # a sentence, with the way out


def dashboard_status(profile: Profile, files: Mapping[str, bytes]) -> DashboardStatus:
    """`files` are those that `install` would write."""
    state = _state(profile, files)
    return DashboardStatus(profile.name, state, _PROBLEMS.get(state))


def _state(profile: Profile, files: Mapping[str, bytes]) -> State:
    if plugin.DASHBOARD not in plugin.parts(profile):
        return "not installed"
    config, folder = Config.read(profile, []), plugin.folder(profile)
    if not plugin.is_enabled(config):
        return "disabled"
    if plugin.NAME in config.names("dashboard.hidden_plugins"):
        return "hidden"
    if not _finds_us(folder):
        return "broken"
    with suppress(OSError):
        if all((folder / name).read_bytes() == content for name, content in files.items()):
            return "installed"
    return "out of date"


def _finds_us(folder: Path) -> bool:
    with suppress(LensError, LookupError, TypeError, OSError):
        return Path(read_json(folder / plugin.LINK)["command"][0]).exists()
    return False
