"""How Hermes is set up and started as a narrow worker, and how it reports back."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import LensError
from ..files import MB, read_bytes
from .command import Finished, find_hermes, run_hermes
from .config import Config
from .home import Profile

SOUL_FILE = "SOUL.md"
_FENCE = "HERMES_WRITE_SAFE_ROOT"
# An empty list means the default toolsets, and `file` can write. `todo` only keeps a list in RAM.
_READ_ONLY, _EDITING = "todo", "file"
_ENDPOINT = ("base_url", "api_mode")
# An empty profile would otherwise download what the user has turned off.
_DOWNLOADS = ("security.tirith_enabled", "security.allow_lazy_installs")
_REJECTED = re.compile(
    r"(?i)not a valid model|(?:invalid|unknown|unsupported|no such) model|model_not_found"
    r"|no endpoints found|model\b.{0,120}(?:not found|not exist|not supported|not available)"
)


@dataclass(frozen=True)
class Answer:
    text: str
    session: str | None


def worker_settings(source: Config, model: str, provider: str | None) -> dict[str, Any]:
    """A worker's config keys; None removes one. Without a `provider` it uses the source's."""
    usual = source.text("model.provider") or None
    endpoint: dict[str, Any] = {key: source.text(f"model.{key}") or None for key in _ENDPOINT}
    if provider and provider != usual:
        endpoint = dict.fromkeys((*_ENDPOINT, "api_key"))
    return {
        "model.default": model,
        "model.provider": provider or usual,
        **{f"model.{key}": value for key, value in endpoint.items()},
        "model.context_length": None,
        # A fallback would hide a rejected model id, and could be the dear model.
        "fallback_providers": None,
        "fallback_model": None,
        "memory.memory_enabled": False,
        "memory.user_profile_enabled": False,
        "memory.provider": None,
        "mcp_servers": None,
        **{key: source.get(key) for key in _DOWNLOADS if source.get(key) is not None},
        "approvals.mode": "manual",
        "terminal.backend": "local",
        "worktree": None,
        "display.inline_diffs": False,  # even `-Q` prints them, into the report
    }


def create_profile(source: Profile, name: str, clone: bool) -> None:
    run_hermes(source, create_words(name, clone), seconds=300)


def create_words(name: str, clone: bool) -> list[str]:
    return ["profile", "create", name, "--clone" if clone else "--no-skills", "--no-alias"]


def ask_worker(
    profile: Profile, prompt: str, folder: Path, *, edits: bool, turns: int, seconds: float
) -> Answer:
    """One question, asked in `folder`. Nothing outside that folder can be written."""
    config = Config.read(profile, [])
    if edits:
        _check_fence(profile, config, folder)
    if config.flag("worktree", False):
        raise LensError(f"A lane runs outside any repository. Remove worktree from {config.path}.")
    if find_hermes(profile.path.parents[1]).suffix.lower() in (".bat", ".cmd"):
        raise LensError("`hermes` is a batch file, which would hand the task to a shell.")
    # `-z` would be shorter, but it approves everything.
    words = ["chat", "-Q", "-t", _EDITING if edits else _READ_ONLY, "--max-turns", str(turns)]
    done = run_hermes(
        profile,
        [*words, "-q", prompt.replace("\0", "")],
        seconds=seconds,
        cwd=folder,
        environment={_FENCE: str(folder), "HERMES_YOLO_MODE": "", "HERMES_KANBAN_TASK": ""},
        check=False,
    )
    if done.status:
        raise LensError(_failure(done, profile, config))
    session = re.findall(r"(?m)^session_id: (\S+)", done.stderr)
    return Answer(done.stdout.strip(), session[-1] if session else None)


def _check_fence(profile: Profile, config: Config, folder: Path) -> None:
    dotenv = profile.path / ".env"  # Hermes lets it override the environment
    if re.search(rf"(?m)^[^#\n]*\b{_FENCE}\s*=".encode(), read_bytes(dotenv, MB) or b""):
        raise LensError(f"{dotenv} sets {_FENCE}, which would move the lane's fence. Remove it.")
    if config.text("terminal.backend") not in ("", "local"):
        raise LensError(f"A lane that edits needs terminal.backend: local in {config.path}.")
    if os.pathsep in str(folder)[2:]:
        raise LensError(f"Hermes cannot fence {folder}: its path holds {os.pathsep!r}.")


def _failure(done: Finished, profile: Profile, config: Config) -> str:
    if not _REJECTED.search(done.stdout + done.stderr):
        return f"The {profile.name} lane failed: {done.complaint}"
    return (
        f"The provider rejected the model id {config.model!r}: {done.complaint}\n"
        f"Choose another with `hermes -p {profile.name} config set model.default MODEL`."
    )
