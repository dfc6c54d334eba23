"""Keeping a worker's writes in one folder, and refusing where Hermes would not."""

import os
import re
from pathlib import Path

from ..errors import LensError
from ..files import MB, read_bytes
from .command import root_of
from .config import Config
from .home import Profile
from .variables import read_variables
from .version import LAST_RELEASED_SCHEMA

FENCE, FOLDER = "HERMES_WRITE_SAFE_ROOT", "TERMINAL_CWD"
_YOLO = "HERMES_YOLO_MODE"
# After 0.19 the fence leaves ~/.ssh/config to the approvals, which know that write by this name.
_SSH_CONFIG = "ssh_config_write"


def check_fence(profile: Profile, config: Config, folder: Path) -> None:
    """For a Hermes that runs the worker in the process that we start."""
    for dotenv in _overriding_files(profile):
        text = (read_bytes(dotenv, MB) or b"").replace(b"\0", b"")  # as Hermes reads it
        for name in (FENCE, _YOLO):
            if re.search(rf"(?m)^[^#\n]*\b{name}'?\s*=".encode(), text):
                raise LensError(
                    f"{dotenv} sets {name}, which would change where the lane may write. Remove it."
                )
    if config.text("terminal.backend") not in ("", "local"):
        raise LensError(f"A lane that edits needs terminal.backend: local in {config.path}.")
    if key := _approving_key(config):
        raise LensError(
            f"{key} in {config.path} would let the worker write ~/.ssh/config. Remove it."
        )
    if os.pathsep in str(folder)[2:]:
        raise LensError(
            f"Hermes cannot confine the lane to {folder}: its path contains {os.pathsep!r}."
        )


def check_folder(profile: Profile, config: Config, schema: int) -> None:
    """After 0.19, a folder that the profile names wins over the one that Hermes is started in."""
    if schema <= LAST_RELEASED_SCHEMA:
        return
    named = {f"terminal.cwd in {config.path}": config.text("terminal.cwd")}
    if (stated := read_variables(profile.path).get(FOLDER)) != os.environ.get(FOLDER):
        named[f"{FOLDER} in {profile.path / '.env'}"] = stated or ""
    for setting, folder in named.items():
        if folder not in ("", ".", "auto", "cwd"):
            raise LensError(f"{setting} would take the worker out of its copy. Remove it.")


def _overriding_files(profile: Profile) -> list[Path]:
    """Those that Hermes lets win over its environment."""
    own = profile.path / ".env"
    if not own.exists():
        own = root_of(profile) / "hermes-agent" / ".env"
    managed = os.environ.get("HERMES_MANAGED_DIR", "").strip() or "/etc/hermes"
    return [file for file in (own, Path(managed, ".env")) if os.access(file, os.R_OK)]


def _approving_key(config: Config) -> str | None:
    if not config.flag("approvals.mode", True):
        return "approvals.mode"
    if config.text("approvals.single_query_mode").lower() not in ("", "deny"):
        return "approvals.single_query_mode"
    if _SSH_CONFIG in str(config.get("command_allowlist")):
        return f"{_SSH_CONFIG} in command_allowlist"
    return None
