"""What stands behind one row of the explorer."""

import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace

from ..errors import LensError
from ..hermes.home import DEFAULT_PROFILE, find_home
from ..ledger.gaps import find_gaps
from ..ledger.views import Gap, Row, Scope, SessionRef, SessionRow
from .bill import BillMethods


class RowMethods(BillMethods):
    def resume_command(self, ref: SessionRef) -> str:
        """The line for a POSIX shell with which Hermes continues that session.

        It names the default profile too, since Hermes would otherwise take the active one.
        """
        folder = self.home.profile(ref.profile).path
        is_named = folder.parent.name == "profiles"
        root, name = (folder.parent.parent, folder.name) if is_named else (folder, DEFAULT_PROFILE)
        resume = [f"--resume={ref.id}"] if ref.id.startswith("-") else ["--resume", ref.id]
        if is_named and name == DEFAULT_PROFILE:  # `-p default` would mean the root
            return f"HERMES_HOME={shlex.quote(str(folder))} {shlex.join(['hermes', *resume])}"
        command = shlex.join(["hermes", "-p", name, *resume])
        with suppress(LensError):
            if find_home().root == root:
                return command
        return f"HERMES_HOME={shlex.quote(str(root))} {command}"

    def gap_sessions(self, gap: Gap, scope: Scope) -> list[SessionRow]:
        """The sessions behind one of the scope's `gaps`, each with only its part of that gap."""
        ledger, scope = self._billed(scope, {})
        refs, rows = set(gap.sessions), dict[SessionRef, SessionRow]()
        for part in (replace(scope, unrecorded=True), scope):
            own = [row for row in ledger.sessions(part) if row.ref in refs]
            if gap.row and sum(row.tokens for row in own) == gap.row.tokens:
                return own
            rows |= {row.ref: row for row in own}
        if gap.row is None:
            return own
        return ledger.ask(lambda db: list(_parts_of(db, gap, scope, list(rows.values()))))


def _parts_of(
    db: sqlite3.Connection, gap: Gap, scope: Scope, rows: list[SessionRow]
) -> Iterator[SessionRow]:
    """For a gap that holds only some calls of its sessions. It takes a few queries for each."""
    for row in rows:
        for own in find_gaps(db, replace(scope, session=row.ref), ()):
            if own.name == gap.name and own.row:
                figures = {field.name: getattr(own.row, field.name) for field in fields(Row)}
                yield replace(replace(row, **figures), name=row.name, tree_tokens=0)
