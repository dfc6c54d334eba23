"""The aggregates that a model is shown. They are sums and names: no title, message or memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..findings.finding import Finding
from ..findings.suggested import Slice
from ..hermes.home import Profile
from ..hermes.version import Release, release_of
from ..ledger.ledger import Ledger
from ..ledger.views import Row, Scope
from ..replay import categories
from ..whatif.answers import WhatIfs
from ..whatif.keys import setting_of, spell

_ROWS, _NAME_CHARS = 6, 60
# An address of a model's choosing would receive the user's conversations.
WITHHELD = "base_url"


class Subject(NamedTuple):
    """One row of the ledger. A figure is cited as `<the subject's name>.<its own>`."""

    slice: Slice
    figures: dict[str, float]


@dataclass(frozen=True)
class Digest:
    scope: Scope
    release: Release
    subjects: dict[str, Subject]
    settings: dict[str, str]  # those that this Hermes obeys, with their values
    detected: Sequence[Finding]
    what_ifs: WhatIfs

    def figure(self, name: str) -> tuple[Subject, float] | None:
        owner, _, own = name.rpartition(".")
        subject = self.subjects.get(owner)
        return (subject, subject.figures[own]) if subject and own in subject.figures else None


def digest_of(ledger: Ledger, scope: Scope, profile: Profile, found: Sequence[Finding]) -> Digest:
    subjects, what_ifs = dict(_subjects(ledger, scope)), WhatIfs(ledger, scope)
    settings = {
        key: spell(value)[:_NAME_CHARS]
        for key, value in what_ifs.current().items()
        if WITHHELD not in key
        and (not (job := setting_of(key, value).job) or f"job:{job}" in subjects)
    }
    detected = [finding for finding in found if not finding.model_written]
    return Digest(scope, release_of(profile), subjects, settings, detected, what_ifs)


def _subjects(ledger: Ledger, scope: Scope) -> Iterator[tuple[str, Subject]]:
    total = ledger.totals(scope)

    def subject(kind: str, name: str, row: Row, part: Slice, **more: float) -> tuple[str, Subject]:
        figures = {
            "tokens": row.tokens,
            "percent": round(100 * row.tokens / (total.tokens or 1), 1),
        }
        figures |= {"usd": round(row.usd, 2)} if row.usd else {}
        figures |= {"calls": row.calls} if row.calls else {}
        return f"{kind}:{name[:_NAME_CHARS]}".rstrip(":"), Subject(part, figures | more)

    yield subject("total", "", total, Slice(), sessions=total.sessions, cached=total.cache_read)
    for row in ledger.group(scope, "category"):
        yield subject("category", row.name, row, Slice(category=row.name))
    for by in ("source", "model", "task"):
        for row in ledger.group(scope, by)[:_ROWS]:
            yield subject(by, row.name, row, Slice(**{by: row.name}), cached=row.cache_read)
    for row in ledger.group(replace(scope, unrecorded=True), "task")[:_ROWS]:
        yield subject("unrecorded", row.name, row, Slice(task=row.name))
    for row in ledger.group(replace(scope, category=categories.MCP_SCHEMAS), "subject")[:_ROWS]:
        part = Slice(category=categories.MCP_SCHEMAS, subject=row.name)
        yield subject("server", row.name, row, part)
    for kind, uses in (("tool", ledger.tools(scope)), ("skill", ledger.skills(scope))):
        for use in uses[:_ROWS]:
            part = Slice(category=use.category, subject=use.name)
            sizes = {"median_chars": use.median_chars, "largest_chars": use.largest_chars}
            yield subject(kind, use.name, use, part, **sizes)
    for job in ledger.jobs(scope)[:_ROWS]:
        if job.tokens:
            yield subject("job", job.id, job, Slice(job=job.id), runs=job.runs)
