"""The demo's models, and how a call to one is billed."""

from dataclasses import dataclass
from typing import NamedTuple

PROSE, CODE = 4, 3  # characters a token
CACHE_SECONDS = 300


class Usage(NamedTuple):
    """In the order of the store's counters. `reasoning` is a part of `output`."""

    input: int
    cache_read: int
    cache_write: int
    output: int
    reasoning: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class DemoModel:
    name: str
    # Dollars per million: input, cache read, cache write, output.
    rates: tuple[float, float, float, float] = (0, 0, 0, 0)
    provider: str = "openrouter"
    base_url: str = "https://openrouter.ai/api/v1"
    cost_status: str = "estimated"
    caches: bool = True
    metered: bool = True

    @property
    def billing_mode(self) -> str:
        return "subscription_included" if self.cost_status == "included" else ""

    def bill(self, prompt: int, shared: int, output: int, reasoning: int = 0) -> Usage:
        """`shared` tokens begin both this prompt and one that is still in the cache."""
        read = shared // 128 * 128 if self.caches else 0
        written = (prompt - read) // 128 * 128 if self.rates[2] else 0
        return Usage(prompt - read - written, read, written, output + reasoning, reasoning)

    def cost(self, usage: Usage) -> float:
        return sum(tokens * rate for tokens, rate in zip(usage, self.rates, strict=False)) / 1e6


OPUS = DemoModel("anthropic/claude-opus-4.6", (5, 0.5, 6.25, 25))
SONNET = DemoModel("anthropic/claude-sonnet-4.6", (3, 0.3, 3.75, 15))
MINI = DemoModel("openai/gpt-5.4-mini", (0.75, 0.075, 0, 4.5))
CODEX = DemoModel(
    "gpt-5.3-codex",
    provider="openai-codex",
    base_url="https://chatgpt.com/backend-api/codex",
    cost_status="included",
)
HOSTED = DemoModel(
    "office-coder-32b",
    provider="custom",
    base_url="https://llm.example.com/v1",
    cost_status="unknown",
    caches=False,
)
LAPTOP = DemoModel(
    "laptop-8b", provider="custom", base_url="http://localhost:8080/v1", metered=False
)
