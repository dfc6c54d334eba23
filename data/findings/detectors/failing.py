"""Jobs that pay for answers which never arrive, or for runs that keep breaking off."""

from collections.abc import Iterator

from ...display import plural, shortened
from ...hermes.job_faults import JobFault, fault_of
from ...ledger.views import Scope
from ..book import Book, Detector, Draft, Runs, Stake
from .cron import FEWEST_FAILURES

FEWEST_RUNS = 3
_LONGEST_ERROR = 160  # characters


def report(book: Book) -> Iterator[Draft]:
    for runs in book.running_jobs:
        fault = fault_of(runs.job) if runs.job else None
        if fault and fault.kind == "undelivered":
            yield from _undelivered(book, runs, fault)
        elif fault and not _pays_to_fail(runs):
            yield from _breaking(runs, fault)


def _undelivered(book: Book, runs: Runs, fault: JobFault) -> Iterator[Draft]:
    """Hermes records only the last delivery, so an outage says nothing of the earlier ones."""
    spoke = [sheet for sheet in runs.sheets if sheet.shape.answer and not sheet.shape.silent]
    number = len([sheet for sheet in spoke if not sheet.is_delegate])
    if fault.passes or number < (1 if book.single else FEWEST_RUNS):
        return
    yield Draft(
        subject=f"{runs.id} undelivered",
        title=f"Job {runs.name} pays for answers that are not delivered",
        why=f"Its last delivery failed: {_error(fault)}. The figure is the cost of"
        f" {plural(number, 'run')} with something to say. Hermes records only the last delivery,"
        " so earlier answers may have arrived.",
        stakes=[Stake(sheet, note="its answer may not have arrived") for sheet in spoke],
        risk="medium",
        risk_note="A pause also stops its other work, and any delivery that does arrive.",
        plan=[
            f"If you want its answers, run {runs.command('edit', '--deliver', 'TARGET')}.",
            f"If you have not missed them, pause it with {runs.command('pause')}.",
        ],
        prompt=f"The answers of the cron job {runs.name} ({runs.id}) are not delivered. Look at its"
        " last_delivery_error, and tell me where it should deliver instead.",
        watch=Scope(job=runs.id),
        is_fault=True,
    )


def _pays_to_fail(runs: Runs) -> bool:
    """Whether its last runs all failed, which the `cron` detector reports."""
    failed = [sheet for sheet in runs.history[-FEWEST_FAILURES:] if not sheet.shape.answer]
    return bool(runs.job and runs.job.last_status == "error") and len(failed) == FEWEST_FAILURES


def _breaking(runs: Runs, fault: JobFault) -> Iterator[Draft]:
    own = [sheet for sheet in runs.sheets if not sheet.is_delegate]
    failed = [sheet for sheet in own if not sheet.shape.answer]
    if len(failed) < FEWEST_RUNS:
        return
    state = "is blocked" if fault.kind == "blocked" else "is in error"
    yield Draft(
        subject=f"{runs.id} breaks",
        title=f"Job {runs.name} {state}, and paid for {plural(len(failed), 'failed run')}",
        why=f"{len(failed):,} of {plural(len(own), 'run')} called the model and ended without an"
        f" answer. The last error: {_error(fault)}.",
        stakes=[Stake(sheet, note="ended without an answer") for sheet in failed],
        risk="low",
        risk_note="While it is paused, the runs that would have worked are lost too.",
        plan=[fault.advice, f"To pause it, run {runs.command('pause')}."],
        prompt=f"Many runs of the cron job {runs.name} ({runs.id}) end without an answer. Find the"
        " cause in its last outputs, and tell me what would fix it.",
        watch=Scope(job=runs.id),
        is_fault=True,
    )


def _error(fault: JobFault) -> str:
    return shortened(fault.error, _LONGEST_ERROR).rstrip(".")


DETECTOR = Detector("failing", version=1, report=report)
