"""Taking sessions out of the archive. They wait in the quarantine until it is purged."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec

from ..archive.archive import Archive
from ..archive.sessions import Parcel
from ..audit.item import quoted
from ..display import count, plural
from ..errors import LensError
from ..files import write_atomic
from ..hermes.home import Home, Profile
from ..homes.record import ROOT, folder_of
from ..ledger.indexing.archiving import archived_name, is_archived
from ..ledger.ledger import Ledger
from ..ledger.views import Scope, SessionRef, SessionRow
from .plan import Change, Plan, State
from .quarantine import shelf_name

_NAMED = 5
_PARCEL = "forgotten-sessions.msgpack"


class ForgetSession(Change, frozen=True, kw_only=True, tag="forget"):
    @property
    def detail(self) -> str:
        return ""

    def is_kept(self, vault: Path) -> bool:
        return self._parcel(vault).exists()

    def hindrance(self, vault: Path, state: State) -> str | None:
        return None if self.is_kept(vault) else "It has been purged."

    @classmethod
    def states(cls, changes: Sequence[Self], vault: Path) -> list[State]:
        archive, name = changes[0]._archive()
        forgotten = archive.stock(name).forgotten
        return ["applied" if change.target in forgotten else "pending" for change in changes]

    def state(self, vault: Path) -> State:
        return self.states([self], vault)[0]

    @classmethod
    def shift_all(cls, changes: Sequence[Self], vault: Path, forward: bool) -> Iterator[str | None]:
        (archive, name), path = changes[0]._archive(), changes[0]._parcel(vault)
        ids = {change.target for change in changes}
        if forward:
            write_atomic(path, msgspec.msgpack.encode(archive.parcel(name, ids)))
            archive.forget(name, ids)
        else:
            try:
                parcel = msgspec.msgpack.decode(path.read_bytes(), type=Parcel)
            except msgspec.DecodeError as error:
                raise LensError(f"{path} is damaged: {error}.") from error
            archive.take_back(name, ids, parcel.only(ids))
            if ids.issuperset(kept.entry.id for kept in parcel.sessions):
                path.unlink()
        yield from (None for _ in changes)

    def _parcel(self, vault: Path) -> Path:
        return vault / shelf_name(self.shelf) / _PARCEL

    def _archive(self) -> tuple[Archive, str]:
        folder = self.place.path
        home = Home(folder if folder_of(self.store) == ROOT else folder.parent.parent, ())
        return Archive(home), archived_name(home, self.place)


def forget_sessions(
    ledger: Ledger, profiles: Sequence[Profile], names: Sequence[str], before: float | None
) -> Plan:
    """Those that are named by their id or its start, or that were last used before that time.

    It asks the archive, which may hold sessions although `keep_history` is off.
    """
    archive, owners = Archive(ledger.home), {it.name: it for it in profiles if is_archived(it)}
    entries = {
        SessionRef(name, id): entry
        for name, profile in owners.items()
        for id, entry in archive.stock(archived_name(ledger.home, profile)).entries.items()
    }
    chosen = {_named(name, list(entries)) for name in names}
    if before is not None:
        chosen |= {ref for ref, it in entries.items() if (it.last_active or before) < before}
    rows = {row.ref: row for row in ledger.sessions(Scope(), "tokens")}
    plan = Plan(f"Forget {plural(len(chosen), 'session')}")
    for ref in sorted(chosen):
        why, store = _why(entries[ref].tokens, rows.get(ref)), str(owners[ref.profile].store)
        plan.changes.append(ForgetSession(profile=ref.profile, store=store, target=ref.id, why=why))
    # In a note, since the journal keeps each change's words for good.
    titles = [rows[ref].title for ref in sorted(chosen) if ref in rows]
    if named := [quoted(title, 40) for title in titles if title][:_NAMED]:
        plan.notes.append(f"Among them: {', '.join(named)}.")
    if stored := sum(ref in rows and not rows[ref].is_archived for ref in chosen):
        plan.notes.append(
            f"Hermes still has {plural(stored, 'of these sessions', 'of these sessions')}."
            " Those go on counting until it deletes them, and are not archived again."
        )
    plan.notes.append(
        "Only the archive of hermes-lens changes. A copy stays in the quarantine until"
        " `hermes-lens purge`."
    )
    return plan


def _named(name: str, refs: list[SessionRef]) -> SessionRef:
    fits = [ref for ref in refs if ref.id == name] or [
        ref for ref in refs if name and ref.id.startswith(name)
    ]
    if len(fits) == 1:
        return fits[0]
    if not fits:
        raise LensError(f"The archive has no session {name!r}. Nothing was changed.")
    raise LensError(
        f"{len(fits):,} archived sessions start with {name!r}."
        " Give more of the id, or choose one profile with --profile."
    )


def _why(tokens: int, row: SessionRow | None) -> str:
    words = [f"{count(tokens)} tokens"]
    if row:
        words.append("deleted by Hermes" if row.is_archived else "still in Hermes")
    return ", ".join(words)
