"""What a bill takes from its session: its route, the day of its prices, and the cache tier."""

from .config import Config
from .providers import maker_of, seller_of
from .records import MAIN_TASK, REVIEW_TASK, Bill, Configured, Session
from .version import release_of

_NO_PROVIDER = ("", "auto", "main")
# From this schema `cache_ttl` can be `auto`, and a delegate never has the hour's cache.
PACED_TIERS = 30
_MACHINE_PACED = ("subagent", "cron", "oneshot", "webhook", "kanban", "api", "tool", "batch")
# Hermes speaks OpenAI's protocol to these resellers of Claude, and asks them for no tier.
_WITHOUT_TIERS = ("kilo", "vercel", "gmi")


def configured_by(config: Config) -> Configured:
    usual = Configured()
    ttl = config.text("prompt_caching.cache_ttl")
    return Configured(
        schema=release_of(config.profile).schema if config.profile else 0,
        cache_ttl=ttl if ttl in ("1h", "auto") else usual.cache_ttl,
        memory_nudge=max(0, int(config.number("memory.nudge_interval", usual.memory_nudge))),
        skill_nudge=max(0, int(config.number("skills.creation_nudge_interval", usual.skill_nudge))),
        mcp_servers=config.mcp_servers if config.values else None,
        disabled_toolsets=tuple(config.toolsets("agent.disabled_toolsets")),
    )


def complete_bills(session: Session) -> None:
    """Once `session.configured` is set."""
    for bill in (*session.main, *session.side):
        complete_bill(bill, session)


def complete_bill(bill: Bill, session: Session) -> Bill:
    _follow_route(bill, session.main)
    bill.priced_at = bill.first_seen or session.started_at or session.last_active or 0
    if bill.task in (MAIN_TASK, REVIEW_TASK):
        bill.cache_ttl = cache_ttl_of(session)
    return bill


def _follow_route(bill: Bill, main: list[Bill]) -> None:
    """A side task or a recording that names no route, or half of one, ran on its session's."""
    has_provider = bill.provider.lower() not in _NO_PROVIDER
    if has_provider and bill.address:
        return
    fitting = [
        other
        for other in main
        if other is not bill
        and other.provider.lower() not in _NO_PROVIDER
        and (not has_provider or other.provider == bill.provider)
        and bill.address in ("", other.address)
        and (bill.address or _may_serve(other, bill.model))
    ]
    if fitting:
        route = next((other for other in fitting if other.model == bill.model), fitting[-1])
        bill.provider, bill.address = route.provider, route.address
        bill.included = bill.included or (route.included and not bill.cost)


def _may_serve(main: Bill, model: str) -> bool:
    """The one subscription that Hermes marks has only its own maker's models."""
    return not main.included or maker_of(model) in ("", maker_of(main.model))


def has_hour_cache(bill: Bill) -> bool:
    """Whether its cache writes were of the dearer kind that lasts an hour."""
    return bill.cache_ttl == "1h" and takes_cache_ttl(bill)


def takes_cache_ttl(bill: Bill) -> bool:
    """Whether `prompt_caching.cache_ttl` sets the price of a cache write on this route."""
    is_claude = "claude" in bill.model.lower()
    return is_claude and seller_of(bill.provider, bill.address) not in _WITHOUT_TIERS


def cache_ttl_of(session: Session, ttl: str | None = None) -> str:
    """`5m` or `1h`: the session's tier under that value of the setting, or under its own."""
    ttl = ttl or session.configured.cache_ttl
    if session.configured.schema >= PACED_TIERS:
        if session.lineage == "delegate" or session.source == "subagent":
            return "5m"
        if ttl == "auto" and session.source.lower() not in _MACHINE_PACED:
            return "1h"
    return "1h" if ttl == "1h" else "5m"
