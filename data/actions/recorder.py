"""Putting the recorder into profiles, and taking it out."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .. import display, paths
from ..errors import LensError
from ..hermes import plugin
from ..hermes.config import Config
from ..hermes.home import Profile
from ..hermes.variables import spell_variables, variables_in
from .config import CONFIG_FILE, set_config
from .file import WriteFile, about
from .list_edit import edited_list
from .plan import Change, Held, Plan
from .quarantine import quarantine

RESTART = "Hermes loads plugins when it starts: restart the gateway and any open chat."


class PluginFile(WriteFile, frozen=True, kw_only=True, tag="plugin"):
    @property
    def detail(self) -> str:
        return f"{'replace with' if self.before else 'write'} {display.size(len(self.after))}"

    def _remove_folders(self) -> None:
        """What the running plugin added goes with the last of its files."""
        folder = self.path.parent
        if self.new_folders and not any(folder.glob("*.py")):
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            (folder / plugin.BREAKER).unlink(missing_ok=True)
        super()._remove_folders()


def install_plan(profiles: Iterable[Profile], source: Mapping[str, bytes]) -> Plan:
    """`source` holds the plugin's files by name. Installing again brings them up to date."""
    link = json.dumps({"format": 1, "settings": str(paths.settings_file().absolute())})
    files = {**source, plugin.LINK: link.encode()}

    def changes(profile: Profile) -> Iterator[Change | None]:
        for name, content in files.items():
            file = f"{plugin.FOLDER}/{name}"
            if (fields := about(profile, file))["before"] != content:
                yield PluginFile(**fields, target=file, why="the recorder", after=content)
        config = Config.read(profile, [])
        # As text, Hermes ignores it. Made a list, it would start the other plugins that it names.
        if not isinstance(enabled := config.get("plugins.enabled", []), list):
            names = variables_in(enabled)
            what = f"text with {spell_variables(names)}, not a list" if names else "not a list"
            raise LensError(f"plugins.enabled in {config.path} is {what}. Make it one first.")
        values: dict[str, Any] = {}
        if plugin.NAME not in config.names("plugins.enabled"):
            values["plugins.enabled"] = [*enabled, plugin.NAME]
        yield set_config(profile, values | _without_us(config, "disabled"), "enable the recorder")

    return _plan("Install the recorder", profiles, changes, RESTART)


def uninstall_plan(profiles: Iterable[Profile], with_data: bool) -> Plan:
    def changes(profile: Profile) -> Iterator[Change | None]:
        config = Config.read(profile, [])
        if values := _without_us(config, "enabled") | _without_us(config, "disabled"):
            if not any(values.values()) and len(values) == len(config.get("plugins")):
                values = {"plugins": None}
            yield set_config(profile, values, "disable the recorder")
        if (folder := plugin.folder(profile)).exists():
            if list(folder.parent.iterdir()) == [folder]:
                yield quarantine(profile, folder.parent.name, "it holds only the recorder")
            else:
                yield quarantine(profile, plugin.FOLDER, "the recorder")
        if not with_data:
            return
        for suffix in ("", "-wal", "-shm"):
            if (profile.path / (name := plugin.DATABASE + suffix)).exists():
                yield quarantine(profile, name, "what the recorder has recorded")

    return _plan("Uninstall the recorder", profiles, changes)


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
