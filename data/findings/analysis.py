"""One session's bill and findings, from the ledger or from a file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..clock import Window
from ..errors import LensError
from ..hermes.billing import complete_bills
from ..hermes.home import Profile
from ..hermes.records import Bill
from ..hermes.saved import Saved, read_saved
from ..ledger.itemizing import message_rows
from ..ledger.ledger import Ledger
from ..ledger.measure import measure_for, summed
from ..ledger.replays import Context, Replayed
from ..ledger.views import Row, Scope, SessionRef
from ..replay import vocabulary
from ..replay.calibration import Calibration
from ..replay.counting import Counting
from ..replay.misfit import Misfit
from ..replay.overhead import ToolSet
from ..replay.prices import Prices
from ..replay.replay import Replay
from ..replay.reviews import Nudges
from ..replay.slots import slots_of
from ..replay.transcribing import transcribe
from ..replay.transcript import Transcript
from ..settings import Settings
from .book import Book
from .find import find, judge
from .finding import Findings, Saving
from .survey import survey

_SAMPLED_ABOVE = 8_000_000  # bytes
_FILES_TRIED = 20
_PROMPTS = 4


@dataclass(frozen=True, kw_only=True)
class Analysis:
    ref: SessionRef
    title: str | None
    model: str
    file: Path | None = None
    kind: str = "stored session"
    totals: Row
    categories: list[Row]
    unrecorded: Row
    found: Findings
    misfit: Misfit = field(default_factory=Misfit)

    @property
    def prompt(self) -> str:
        """One for the top wastes together. A risky change of settings does not ride along."""
        findings = self.found.listed
        safe = [f for f in findings[1:] if f.risk != "medium" or not f.settings]
        return "\n".join(finding.prompt for finding in [*findings[:1], *safe][:_PROMPTS])


def analyze_stored(ledger: Ledger, ref: SessionRef, detectors: Collection[str] | None) -> Analysis:
    scope = Scope(session=ref)
    found, session = find(ledger, scope, detectors), ledger.replay(ref).replay.session
    return Analysis(
        ref=ref,
        title=session.title,
        model=session.model,
        totals=ledger.totals(scope),
        categories=ledger.group(scope, "category"),
        unrecorded=ledger.totals(replace(scope, unrecorded=True)),
        found=found,
        misfit=ledger.misfit(scope),
    )


def analyze_latest(
    paths: Sequence[Path],
    settings: Settings,
    detectors: Collection[str] | None,
    warnings: list[str],
) -> Analysis:
    """The first of these files that holds a conversation."""
    faults = []
    for path in paths[:_FILES_TRIED]:
        try:
            saved = read_saved(path, warnings)
        except LensError as error:
            faults.append(error)
        else:
            warnings += [f"{fault} It is skipped." for fault in faults]
            return _analyze_saved(path, saved, settings, detectors, warnings)
    raise faults[0]


def _analyze_saved(
    path: Path,
    saved: Saved,
    settings: Settings,
    detectors: Collection[str] | None,
    warnings: list[str],
) -> Analysis:
    usable = vocabulary.is_installed() and not vocabulary.fault()
    is_large = sum(len(message.text) for message in saved.messages) > _SAMPLED_ABOVE
    counting = Counting(vocabulary.location() if usable else None, is_large)
    session, prices = saved.session, Prices(settings.prices, routes=settings.routes)
    transcript = transcribe(session, saved.system_prompt, saved.messages, counting)
    tools = ToolSet.measure(saved.schemas, counting)
    schemas = sum(size for _, size in (*tools.built_in, *tools.servers))
    is_billed = any(bill.tokens for bill in session.main)
    if not is_billed:
        session.main = [_estimated_bill(saved, transcript, schemas, prices)]
        warnings.append(
            f"This {saved.kind} has no token counts, so every figure is estimated from its text,"
            " assuming that the prompt cache never expired."
        )
    if session.started_at:  # else today's prices hold
        complete_bills(session)
    calibration = Calibration(overhead=schemas if schemas or not is_billed else None)
    ref, context = SessionRef(path.name, session.id), Context((tools,) if schemas else ())
    replayed = Replayed(
        0, ref, Replay(session, transcript, [], calibration, prices), context, Nudges()
    )
    by_category: dict[str, list[Row]] = {}
    for message in message_rows(replayed, Scope()):
        by_category.setdefault(message.category, []).append(message)
    rows = [_summed(name, parts, is_billed) for name, parts in by_category.items()]
    totals = _summed("total", rows, is_billed)
    totals.basis = "billed" if is_billed else "estimated"
    sheets, profile = [survey(replayed, Window())], Profile.at(path.name, path)
    book = Book(None, profile, sheets, sheets, context, prices, has_patterns=False, single=True)
    measure, bill = measure_for(totals), Saving(totals.tokens, totals.usd, totals.included_usd)
    return Analysis(
        ref=ref,
        title=session.title,
        model=session.model,
        file=path,
        kind=saved.kind,
        totals=totals,
        categories=sorted([row for row in rows if row.tokens], key=measure.rank, reverse=True),
        unrecorded=Row(),
        found=judge([book], Window(), bill, detectors, measure),
        misfit=replayed.replay.misfit if is_billed else Misfit(),
    )


def _estimated_bill(saved: Saved, transcript: Transcript, schemas: int, prices: Prices) -> Bill:
    """Each call sent all that came before it, and found cached what the one before had sent."""
    route = saved.session.main[0]
    bill = Bill(
        saved.session.model, route.provider, address=route.address, calls=len(transcript.calls)
    )
    rates = prices.rates_for(bill)
    fixed = schemas + sum(item.tokens for item in transcript.fixed)
    fresh = 0
    for k, slot in enumerate(slots_of(saved.session, transcript, [])[: bill.calls]):
        is_warm = k and rates and rates.cache_read < rates.input
        read = round(fixed + slot.size - slot.new) if is_warm else 0
        bill.cache_read += read
        fresh += round(fixed + slot.size) - read
    if rates and rates.cache_write > rates.input:
        bill.cache_write = fresh
    else:
        bill.input = fresh
    bill.output = sum(call.tokens for call in transcript.calls)
    return bill


def _summed(name: str, rows: Sequence[Row], is_billed: bool) -> Row:
    total = replace(summed(rows), name=name, usd_basis="estimated")
    return total if is_billed else replace(total, basis="estimated")
