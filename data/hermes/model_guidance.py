"""The instructions that Hermes adds to the system prompt for some families of model."""

from .version import V0_19, Release

_TOLD_TO_ACT = ("gpt", "codex", "gemini", "gemma", "grok", "glm")
_DISCIPLINED = ("gpt", "codex", "grok")
_LATER_DISCIPLINED = ("deepseek", "kimi", "qwen", "glm", "minimax", "mimo", "mistral", "muse")
_LONGER_FROM = 26  # schema


def guidance_tokens(model: str, release: Release) -> int:
    def is_among(*families: str) -> bool:
        return any(family in model.lower() for family in families)

    tokens = 0
    if is_among(*_TOLD_TO_ACT) or (release.schema >= V0_19.schema and is_among("qwen", "deepseek")):
        tokens += 175
    if is_among("gemini", "gemma"):
        tokens += 175
    if release.schema >= _LONGER_FROM and is_among(*_DISCIPLINED, *_LATER_DISCIPLINED):
        tokens += 830
    elif is_among(*_DISCIPLINED):
        tokens += 585
    return tokens
