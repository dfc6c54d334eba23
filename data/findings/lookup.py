"""Looking up a stored session or a finding by its id, or by the start of it."""

from ..errors import LensError
from ..ledger.ledger import Ledger
from ..ledger.selecting import IS_CHOSEN
from ..ledger.views import SessionRef
from .finding import IN_HOME, Finding, Findings

_NAMED = 5  # of the sessions that an ambiguous prefix fits


def latest_session(ledger: Ledger, profile: str | None) -> SessionRef | None:
    """The last one that was billed anything, else the last of all."""
    sql = (
        f"SELECT profile, id FROM session n WHERE {IS_CHOSEN} ORDER BY"
        " EXISTS (SELECT 1 FROM spend WHERE session = key AND calls + input + output > 0) DESC,"
        " last_active DESC, id DESC LIMIT 1"
    )
    row = ledger.ask(lambda db: db.execute(sql, {"profile": profile}).fetchone())
    return SessionRef(*row) if row else None


def named_session(ledger: Ledger, name: str, profile: str | None) -> SessionRef | None:
    """A whole id wins over longer ids that start with it."""
    sql = (
        f"SELECT profile, id FROM session n WHERE {IS_CHOSEN}"
        " AND substr(id, 1, length(:name)) = :name ORDER BY last_active DESC"
    )
    values = {"profile": profile, "name": name.encode(errors="replace").decode()}
    fits = [SessionRef(*row) for row in ledger.ask(lambda db: db.execute(sql, values).fetchall())]
    fits = [ref for ref in fits if ref.id == name] or fits
    if len(fits) < 2:
        return fits[0] if fits else None
    if len({ref.id for ref in fits}) == 1:
        owners = ", ".join(sorted(ref.profile for ref in fits))
        raise LensError(
            f"{fits[0].id} is in several profiles: {owners}. Choose one with --profile."
        )
    listed = ", ".join(ref.id for ref in fits[:_NAMED])
    if len(fits) > _NAMED:
        listed += ", …"
    raise LensError(f"{len(fits):,} sessions start with {name!r}: {listed}. Give more of the id.")


def named_finding(found: Findings, name: str) -> Finding:
    """One that is held back is meant only if no listed one fits."""
    start = name.strip().lower()
    fits = [finding for finding in found.listed if finding.id.startswith(start)]
    fits = fits or [finding for finding in found.held if finding.id.startswith(start)]
    fits = [finding for finding in fits if finding.id == start] or fits
    if len(fits) == 1:
        return fits[0]
    if not fits and IN_HOME in start and not any(it.home for it in found.findings):
        raise LensError(
            f"{name!r} is an id among several homes. With --home naming that home alone,"
            f" it is {start.partition(IN_HOME)[0]}."
        )
    there = ", ".join(finding.id for finding in fits or found.findings) or "none"
    how_many = "Several findings start" if fits else "No finding in this window starts"
    raise LensError(f"{how_many} with {name!r}. Choose from: {there}.")
