"""How Hermes is set up and started as a narrow worker, and how it reports back."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import LensError
from .command import Finished, find_hermes, root_of, run_hermes
from .config import Config
from .fence import FENCE, FOLDER, check_fence, check_folder
from .handover import (
    GATEWAY_SCHEMA,
    PLAIN_LAUNCH,
    command_hands_over,
    gateway_toolsets,
    newest_schema,
)
from .home import Profile
from .version import NEWEST_KNOWN_SCHEMA

SOUL_FILE = "SOUL.md"
# An empty list means the default toolsets, and `file` can write. `todo` only keeps a list in RAM.
_READ_ONLY, _EDITING = "todo", "file"
_ADDRESS, _API_MODE = "model.base_url", "model.api_mode"
_VARIABLE = r"\$\{(?:env:)?\w+\}"
_LOGIN = re.compile(r"(?<=://)[^?#]*@")
_HARMLESS_LOGIN = re.compile(rf"(?:[^:]*:)?{_VARIABLE}@")
_HARMLESS_PARAMETER = re.compile(rf"api-version=[\w.-]+|[\w.-]+={_VARIABLE}")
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


def worker_settings(
    source: Config, model: str, provider: str | None, clone: bool = False
) -> dict[str, Any]:
    """A worker's config keys; None removes one. Without a `provider` it uses the source's.

    They are shown and journalled, so they hold no credentials, and `${VAR}` stays as written.
    """
    endpoint: dict[str, Any] = {}  # a clone has the source's already
    if provider and provider != source.text("model.provider"):
        endpoint = dict.fromkeys((_ADDRESS, _API_MODE, "model.api_key"))
    elif not clone:
        endpoint[_ADDRESS] = _without_credentials(source.written(_ADDRESS)) or None
        endpoint[_API_MODE] = source.written(_API_MODE) or None
    return {
        "model.default": model,
        "model.provider": provider or source.written("model.provider") or None,
        **endpoint,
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
        "approvals.single_query_mode": None,
        "command_allowlist": None,
        "terminal.backend": "local",
        "terminal.cwd": None,
        "worktree": None,
        "display.inline_diffs": False,  # even `-Q` prints them, into the report
    }


def loses_credentials(source: Config, settings: dict[str, Any]) -> bool:
    """Whether the worker's address is the source's with something taken out."""
    return settings.get(_ADDRESS) not in (None, source.written(_ADDRESS))


def _without_credentials(address: str) -> str:
    if (login := _LOGIN.search(address)) and not _HARMLESS_LOGIN.fullmatch(login[0]):
        address = address.replace(login[0], "", 1)
    place, _, query = address.partition("#")[0].partition("?")
    kept = "&".join(filter(_HARMLESS_PARAMETER.fullmatch, query.split("&")))
    return f"{place}?{kept}" if kept else place


def create_profile(source: Profile, name: str, clone: bool) -> None:
    run_hermes(source, create_words(name, clone), seconds=300)


def create_words(name: str, clone: bool) -> list[str]:
    return ["profile", "create", name, "--clone" if clone else "--no-skills", "--no-alias"]


def ask_worker(
    profile: Profile, prompt: str, folder: Path, *, edits: bool, turns: int, seconds: float
) -> Answer:
    """One question, asked in `folder`. Nothing outside that folder can be written."""
    config, schema = Config.read(profile, []), newest_schema(profile)
    if edits and schema < GATEWAY_SCHEMA:
        check_fence(profile, config, folder)
        check_folder(profile, config, schema)
    if config.flag("worktree", False):
        raise LensError(f"A lane runs outside any repository. Remove worktree from {config.path}.")
    if find_hermes(root_of(profile)).suffix.lower() in (".bat", ".cmd"):
        raise LensError("`hermes` is a batch file, which would hand the task to a shell.")
    handed_over = schema >= GATEWAY_SCHEMA or command_hands_over(profile)
    if handed_over and edits:
        raise LensError(_unfenced(schema))
    toolsets = _EDITING if edits else _READ_ONLY
    environment = PLAIN_LAUNCH | {"HERMES_KANBAN_TASK": ""}
    if handed_over:
        toolsets = _reading_toolsets(config)
    else:  # a gateway that the command starts would keep this fence for all of the user's chats
        environment |= dict.fromkeys((FENCE, FOLDER), str(folder))
    # `-z` would be shorter, but it approves everything.
    words = ["chat", "-Q", "-t", toolsets, "--max-turns", str(turns)]
    done = run_hermes(
        profile,
        [*words, "-q", prompt.replace("\0", "")],
        seconds=seconds,
        cwd=folder,
        environment=environment,
        check=False,
        handed_over=handed_over,
    )
    if done.status:
        raise LensError(_failure(done, profile, config))
    return Answer(done.stdout.strip(), done.session)


def _unfenced(schema: int) -> str:
    if schema > NEWEST_KNOWN_SCHEMA:
        cause = (
            f"This Hermes has schema {schema}, newer than any that hermes-lens knows, and from"
            f" schema {GATEWAY_SCHEMA} on Hermes runs every chat in its gateway."
        )
    else:
        cause = "This Hermes runs every chat in its gateway."
    return (
        f"{cause} There the limit on where it writes and the timeout cannot be enforced, so a fix"
        " lane does not run. Nothing was sent. `review`, `pr` and `log` still work."
    )


def _reading_toolsets(config: Config) -> str:
    try:
        return gateway_toolsets(config, _READ_ONLY)
    except LensError as error:
        raise LensError(f"{error} Switch that off for the lane. Nothing was sent.") from error


def _failure(done: Finished, profile: Profile, config: Config) -> str:
    complaint = done.safe_complaint(profile)
    if not _REJECTED.search(done.stdout + done.stderr):
        return f"The {profile.name} lane failed: {complaint}"
    return (
        f"The provider rejected the model id {config.written(config.model_key)!r}: {complaint}\n"
        f"Choose another with `hermes -p {profile.name} config set model.default MODEL`."
    )
