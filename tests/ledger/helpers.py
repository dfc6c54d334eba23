from datetime import UTC, datetime

from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope, SessionRef
from hermes_lens.data.settings import Settings

BUCKETS = ("input", "cache_read", "cache_write", "output", "reasoning", "calls")
DIMENSIONS = ("day", "source", "model", "task", "project", "profile", "category", "subject")


def ledger_of(home, **settings):
    ledger = Ledger(home.open(), Settings(**settings))
    ledger.refresh()
    return ledger


def ref(conversation):
    return SessionRef("default", conversation.id)


def split(ledger, by="category", **scope):
    return {row.name: row.tokens for row in ledger.group(Scope(**scope), by)}


def by_name(rows):
    return {row["name"]: row for row in rows}


def log_line(at, session, text, logger="agent.conversation_loop"):
    stamp = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M:%S")
    return f"{stamp},000 INFO [{session}] {logger}: {text}\n"


def call_line(at, session, number, prompt, cached=0, output=10, model="anthropic/claude-opus-4.6"):
    text = (
        f"API call #{number}: model={model} provider=custom in={prompt} out={output}"
        f" total={prompt + output} latency=1.0s"
    )
    return log_line(at, session, text + f" cache={cached}/{prompt} (90%)" * bool(cached))


def turn_line(at, session, message):
    text = f"conversation turn: session={session} model=m provider=custom platform=cli history=2"
    return log_line(at, session, f"{text} msg={message!r}")


def assert_parts_sum(ledger, scope):
    totals = ledger.totals(scope)
    lists = [ledger.group(scope, by) for by in DIMENSIONS] + [ledger.sessions(scope)]
    for rows in lists:
        for bucket in BUCKETS:
            assert all(getattr(row, bucket) >= 0 for row in rows)
            assert sum(getattr(row, bucket) for row in rows) == getattr(totals, bucket)
        assert all((row.usd or 0) >= 0 for row in rows)
        assert abs(sum(row.usd or 0 for row in rows) - (totals.usd or 0)) < 1e-6
    return totals
