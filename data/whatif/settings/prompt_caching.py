"""How long the provider keeps a prompt cached."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...hermes.billing import PACED_TIERS
from ...hermes.version import V0_13
from ..kinds import one_of
from ..policies import Origin, Routing
from ..setting import Setting

if TYPE_CHECKING:
    from ..reach import Reach
    from ..regime import Regime


class CacheTtl(Setting):
    pattern = "prompt_caching.cache_ttl"
    kind = one_of("5m", "1h", "auto")
    default = "5m"
    since = V0_13
    assumptions = (
        "Only Claude models obey the TTL. A write costs 2 times the input price for 1h and 1.25"
        " for 5m, and only pauses within a conversation are counted.",
    )
    steps = ("5m", "1h")

    def route(self, routing: Routing, origin: Origin) -> None:
        routing.ttl = self.value

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        knows_auto = now.release.schema >= PACED_TIERS
        if self.value == "auto" and not knows_auto and now.values[self.key] != "1h":
            return f"Hermes {now.release.name} takes {self.key}=auto for 5m, which it is already."
        return None

    def reach(self, sessions: Reach, was: str) -> Mapping[int, float]:
        return sessions.by_spend()
