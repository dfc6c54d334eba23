"""The settings that the demo's agent obeys: those that the demo's findings advise changing."""

import json
from dataclasses import dataclass

from ..hermes.config import Config
from .provider import MODELS, DemoModel
from .tools import TOOLSETS

_LONGEST_OUTPUT = 50_000


@dataclass(frozen=True)
class Setup:
    toolsets: tuple[str, ...] = tuple(TOOLSETS)
    reviewer: DemoModel | None = None  # without one, a review runs on the session's model
    longest_output: int = _LONGEST_OUTPUT

    @classmethod
    def of(cls, config: Config) -> "Setup":
        servers = config.mcp_servers
        return cls(
            tuple(name for name in TOOLSETS if servers.get(name, True)),
            MODELS.get(config.text("auxiliary.background_review.model")),
            max(1, int(config.number("tool_output.max_bytes", _LONGEST_OUTPUT))),
        )

    def cut(self, tool: str, result: str) -> str:
        """The terminal keeps the two ends of a long output."""
        if tool != "terminal" or len(result) <= self.longest_output:
            return result
        fields, half = json.loads(result), self.longest_output // 2 + 1
        output = fields["output"]
        if len(output) > self.longest_output:
            fields["output"] = f"{output[:half]}\n... [OUTPUT TRUNCATED] ...\n{output[-half:]}"
        return json.dumps(fields)
