"""How `hermes chat` is started for one turn, without tools and without the user's own text."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import LensError
from ..hermes.config import Config
from ..hermes.handover import PLAIN_LAUNCH, gateway_toolsets

SOURCE = "tool"  # Hermes's source for other programs' sessions, which its lists hide
# An empty list would mean the default tools. A name that Hermes does not know means none, and a
# gateway refuses it before anything is sent.
UNKNOWN_TOOLSET = "hermes-lens-no-tools"
_EMPTY_TOOLSET = "bot_room"  # one that a gateway knows, and that holds no tool
_PERSONALITY, _PREFILL = "HERMES_EPHEMERAL_SYSTEM_PROMPT", "HERMES_PREFILL_MESSAGES_FILE"
_OWN_TEXT_KEYS = (
    "agent.system_prompt",
    "display.personality",
    "agent.prefill_messages_file",
    "prefill_messages_file",
)
# What safe mode would lose of the way to the model, as no flag can say it.
_ROUTE_KEYS = (
    "model.api_key",
    "model.key_env",
    "model.api_key_env",
    "providers",
    "custom_providers",
    "provider_routing",
)


@dataclass(frozen=True)
class Launch:
    flags: list[str]
    environment: dict[str, str]
    handed_over: bool
    names_source: bool = True

    def words(self, question: str) -> list[str]:
        source = ["--source", SOURCE] if self.names_source else []
        one_turn = ["chat", "-Q", "--max-turns", "1", "--ignore-rules"]
        return [*one_turn, *source, *self.flags, "-q", question]


def in_process(reply_tokens: int, no_prefill: Path) -> Launch:
    environment = {
        "HERMES_MAX_TOKENS": str(reply_tokens),
        "HERMES_SAFE_MODE": "1",  # no plugins or MCP servers
        "HERMES_KANBAN_TASK": "",  # it would bring tools back
        **_without_own_text(no_prefill),
    }
    return Launch(["-t", UNKNOWN_TOOLSET], environment, handed_over=False)


def through_gateway(config: Config, no_prefill: Path) -> list[Launch]:
    """The ways that keep the tools out, best first. A gateway may refuse some of them.

    One that the command has to start inherits its environment, so that gets as little as will do.
    """
    plain = PLAIN_LAUNCH | {_PERSONALITY: "", _PREFILL: ""}
    safe_flags = _safe_mode_flags(config)
    launches = [Launch(safe_flags, plain, handed_over=True)] if safe_flags else []
    try:
        flags = ["-t", gateway_toolsets(config, _EMPTY_TOOLSET)]
    except LensError as error:
        if not launches:
            raise LensError(
                f"{error} Its safe mode would leave them out, but also the settings by which it"
                " reaches your model. Nothing was sent."
            ) from error
    else:
        has_own_text = any(config.get(key) for key in _OWN_TEXT_KEYS)
        environment = plain | _without_own_text(no_prefill) if has_own_text else plain
        launches.insert(0, Launch(flags, environment, handed_over=True))
    # The first gateways know neither our source nor the variables that replace the user's text.
    older = [replace(each, names_source=False) for each in launches if each.environment == plain]
    return launches + older


def _without_own_text(no_prefill: Path) -> dict[str, str]:
    return {_PERSONALITY: "Reply with one JSON object.", _PREFILL: str(no_prefill)}


def _safe_mode_flags(config: Config) -> list[str] | None:
    """A gateway's safe mode reads no config. None unless flags can name the model's whole route."""
    provider, address = config.text("model.provider"), config.written("model.base_url")
    if not (config.model and provider) or any(config.get(key) for key in _ROUTE_KEYS):
        return None
    if provider == "custom" and config.text("model.api_mode") not in ("", "chat_completions"):
        return None
    if any(sign in address for sign in "@?#$"):  # other users can list a command's arguments
        return None
    flags = ["--safe-mode", "-t", _EMPTY_TOOLSET, "--model", config.model, "--provider", provider]
    return [*flags, "--base-url", address] if address else flags
