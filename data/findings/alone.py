"""What a change of settings saves if done alone: the what-if's answer."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from ..errors import LensError
from ..files import read_record, write_record
from ..ledger.database import digest
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from ..whatif.answers import WhatIfs, for_profile
from .book import Book
from .finding import Finding, Saving


class _Answers(Struct):
    """The latest ones of a large home, where each takes a good part of a second."""

    grounds: int
    savings: dict[str, Saving] = {}


def with_alone(
    ledger: Ledger,
    scope: Scope,
    findings: Iterable[Finding],
    what_ifs: WhatIfs | None = None,
    grounds: int | None = None,
) -> list[Finding]:
    """Fills in `alone` where it is missing. Answers on the same `grounds` are worked out once."""
    kept = _kept(ledger, grounds)
    known, completed = len(kept.savings), []
    for finding in findings:
        if finding.alone is None and finding.settings and finding.sized:
            changes = [for_profile(finding.profile, setting) for setting in finding.settings]
            if (key := " ".join(changes)) not in kept.savings:
                what_ifs = what_ifs or WhatIfs(ledger, scope)
                answer = what_ifs.ask(changes)
                kept.savings[key] = Saving(answer.tokens, answer.usd, answer.included_usd)
            finding = replace(finding, alone=_as_far_as_priced(kept.savings[key], finding))
        completed.append(finding)
    if grounds is not None and len(kept.savings) > known:
        with suppress(OSError):
            write_record(_file(ledger), kept)
    return completed


def grounds_of(ledger: Ledger, scope: Scope, books: Sequence[Book]) -> int | None:
    """A hash of all that the answers rest on. None where they are too quick to be worth keeping."""
    if scope.session or not ledger.is_large:
        return None
    rules = [(it.rules.values, it.rules.provider, sorted(it.rules.deferred)) for it in books]
    edition = Path(__file__).stat().st_mtime  # moves with an upgrade
    return digest(ascii((ledger.generation(), scope, ledger.settings, rules, edition)).encode())


def _as_far_as_priced(saving: Saving, finding: Finding) -> Saving:
    usd = None if finding.usd is None else saving.usd
    return Saving(saving.tokens, usd, None if finding.included_usd is None else saving.included_usd)


def _kept(ledger: Ledger, grounds: int | None) -> _Answers:
    with suppress(LensError):
        kept = None if grounds is None else read_record(_file(ledger), _Answers)
        if kept and kept.grounds == grounds:
            return kept
    return _Answers(grounds or 0)


def _file(ledger: Ledger) -> Path:
    return ledger.path.with_suffix(".alone.json")
