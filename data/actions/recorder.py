"""Putting our plugin into profiles, and taking it out. Its parts come and go one by one."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import display, paths
from ..errors import LensError
from ..guard import rules
from ..guard.book import root_of
from ..hermes import plugin
from ..hermes.config import Config
from ..hermes.home import DEFAULT_PROFILE, Home, Profile, find_home
from ..hermes.recorder_status import recorder_status
from ..hermes.variables import spell_variables, variables_in
from .config import CONFIG_FILE, set_config
from .file import WriteFile, about
from .list_edit import edited_list
from .plan import Change, Held, Plan
from .quarantine import quarantine

RESTART = "Hermes loads plugins when it starts: restart the gateway and any open chat."
RESTART_DASHBOARD = (
    "The dashboard loads plugins when it starts: restart `hermes dashboard`, and reload its page."
    " The gateway needs no restart."
)


class PluginFile(WriteFile, frozen=True, kw_only=True, tag="plugin"):
    @property
    def detail(self) -> str:
        return f"{'replace with' if self.before else 'write'} {display.size(len(self.after))}"

    @property
    def holds_the_rest(self) -> str | None:
        part = self.why.removeprefix("the ")
        if self.path.name != plugin.LINK or part not in plugin.PARTS:
            return None
        return (
            "A later action changed the plugin, and needs this too."
            f" `hermes-lens {part} uninstall` removes the {part} alone."
        )

    def _remove_folders(self) -> None:
        """What the running plugin added goes with the last of its files."""
        folder = self.path.parent
        if self.new_folders and not any(folder.glob("*.py")):
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            for note in (plugin.BREAKER, plugin.GUARD_NOTE):
                (folder / note).unlink(missing_ok=True)
        super()._remove_folders()


def way_to_us() -> dict[str, Any]:
    """How Hermes, in its own environment, runs this very hermes-lens."""
    moved = os.environ.get("HERMES_LENS_DIR", "").strip()
    return {
        "command": [sys.executable, "-E", "-P", "-m", "hermes_lens.app"],
        "environment": {"HERMES_LENS_DIR": str(Path(moved).expanduser().absolute())}
        if moved
        else {},
    }


def install_plan(
    profiles: Iterable[Profile], source: Mapping[str, bytes], part: str = plugin.RECORDER
) -> Plan:
    """`source` holds the plugin's files by name. Installing again brings them up to date."""
    profiles = list(profiles)
    if "rules.py" in source:
        source = {**source, "rules.py": Path(rules.__file__).read_bytes()}

    def changes(profile: Profile) -> Iterator[Change | None]:
        files = {**source, plugin.LINK: _link(plugin.parts(profile) | {part})}
        for name, content in files.items():
            yield _file(profile, name, content, f"the {part}")
        config = Config.read(profile, [])
        # As text, Hermes ignores it. Made a list, it would start the other plugins that it names.
        if not isinstance(enabled := config.get("plugins.enabled", []), list):
            names = variables_in(enabled)
            what = f"text with {spell_variables(names)}, not a list" if names else "not a list"
            raise LensError(f"plugins.enabled in {config.path} is {what}. Make it one first.")
        values: dict[str, Any] = {}
        if plugin.NAME not in config.names("plugins.enabled"):
            values["plugins.enabled"] = [*enabled, plugin.NAME]
        yield set_config(profile, values | _without_us(config, "disabled"), f"enable the {part}")

    restart = RESTART_DASHBOARD if part == plugin.DASHBOARD else RESTART
    plan = _plan(f"Install the {part}", profiles, changes, restart)
    if len(plan.held) == len(profiles):
        raise LensError(plan.held[0].why)
    if part == plugin.DASHBOARD and all(it.own_name != DEFAULT_PROFILE for it in profiles):
        plan.notes.append(
            "The usual dashboard takes its tabs from the default profile. Install there too, or"
            f" start this profile's own: `hermes -p {profiles[0].own_name} dashboard --isolated`."
        )
    return plan


def uninstall_plan(profiles: Iterable[Profile], with_data: bool) -> Plan:
    def changes(profile: Profile) -> Iterator[Change | None]:
        yield from _without_part(profile, plugin.RECORDER)
        if with_data:
            yield from _database(profile, "what the recorder has recorded")

    return _plan("Uninstall the recorder", profiles, changes)


def guard_removal(home: Home, profiles: Sequence[Profile]) -> Plan:
    guarded = [it for it in profiles if plugin.GUARD in plugin.parts(it)]
    plan = _plan("Uninstall the guard", guarded, lambda it: _without_part(it, plugin.GUARD))
    everywhere, root = find_home(home.root).profiles, root_of(home)
    removed = {it.path for it in guarded} if not plan.held else set()
    if any(plugin.GUARD in plugin.parts(it) and it.path not in removed for it in everywhere):
        return plan
    if (root.path / plugin.RULES).exists():
        plan.changes.append(quarantine(root, plugin.RULES, "the guard's rules"))
    recorder = recorder_status(root, True)
    if not (recorder.calls or recorder.problem or plugin.is_installed(root)):
        plan.changes += _database(root, "the guard's spending counters")
    return plan


def dashboard_removal(profiles: Iterable[Profile]) -> Plan:
    def changes(profile: Profile) -> Iterator[Change | None]:
        yield from _without_part(profile, plugin.DASHBOARD)
        # Hermes shows the tab as long as its folder is there.
        files = f"{plugin.FOLDER}/{plugin.DASHBOARD}"
        if plugin.parts(profile) != {plugin.DASHBOARD} and (profile.path / files).exists():
            yield quarantine(profile, files, "the dashboard's files")

    installed = [it for it in profiles if plugin.DASHBOARD in plugin.parts(it)]
    return _plan("Uninstall the dashboard", installed, changes, RESTART_DASHBOARD)


def _without_part(profile: Profile, part: str) -> Iterator[Change | None]:
    if others := plugin.parts(profile) - {part}:
        if part in plugin.parts(profile):
            yield _file(profile, plugin.LINK, _link(others), f"switch the {part} off")
        return
    config = Config.read(profile, [])
    if values := _without_us(config, "enabled") | _without_us(config, "disabled"):
        if not any(values.values()) and len(values) == len(config.get("plugins")):
            values = {"plugins": None}
        yield set_config(profile, values, f"disable the {part}")
    if (folder := plugin.folder(profile)).exists():
        if list(folder.parent.iterdir()) == [folder]:
            yield quarantine(profile, folder.parent.name, f"it holds only the {part}")
        else:
            yield quarantine(profile, plugin.FOLDER, f"the {part}")


def _database(profile: Profile, why: str) -> Iterator[Change]:
    for suffix in ("", "-wal", "-shm"):
        if (profile.path / (name := plugin.DATABASE + suffix)).exists():
            yield quarantine(profile, name, why)


def _link(parts: set[str]) -> bytes:
    link = {"format": 1, "settings": str(paths.settings_file().absolute()), "parts": sorted(parts)}
    return json.dumps(link | way_to_us()).encode()


def _file(profile: Profile, name: str, content: bytes, why: str) -> PluginFile | None:
    file = f"{plugin.FOLDER}/{name}"
    fields = about(profile, file)
    return (
        None
        if fields["before"] == content
        else PluginFile(**fields, target=file, why=why, after=content)
    )


def _without_us(config: Config, key: str) -> dict[str, Any]:
    if plugin.NAME not in config.names(f"plugins.{key}"):
        return {}
    where = f"plugins.{key} in {config.path}"
    others = edited_list(config.get(f"plugins.{key}"), [plugin.NAME], [], where, config.meaning)
    return {f"plugins.{key}": others or None}


def _plan(
    title: str,
    profiles: Iterable[Profile],
    changes: Callable[[Profile], Iterator[Change | None]],
    *notes: str,
) -> Plan:
    """A profile that cannot take all of its changes takes none."""
    plan = Plan(title, notes=list(notes))
    for profile in profiles:
        try:
            plan.changes += [change for change in changes(profile) if change]
        except LensError as error:
            plan.held.append(Held(profile.name, CONFIG_FILE, str(error)))
    return plan
