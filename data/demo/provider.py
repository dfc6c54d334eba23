"""The demo's models, and how a call to one is billed."""

from dataclasses import dataclass

from ..model import BUCKETS, Usage, to_nano

PROSE, CODE = 4, 3  # characters a token
CACHE_SECONDS = 300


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
        usage = Usage(
            calls=1,
            input=prompt - read - written,
            cache_read=read,
            cache_write=written,
            output=output + reasoning,
            reasoning=reasoning,
        )
        if any(self.rates):
            usage.nano = to_nano(self.cost(usage))
        return usage

    def cost(self, usage: Usage) -> float:
        rates = zip(BUCKETS, self.rates, strict=True)
        return float(sum(getattr(usage, bucket) * rate for bucket, rate in rates)) / 1e6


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
MODELS = {model.name: model for model in (OPUS, SONNET, MINI, CODEX, HOSTED, LAPTOP)}
