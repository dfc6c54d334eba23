"""One tool's cost by the file, command or site that it was used on.

Arguments may hold secrets, so the ledger has none. They are read from the store when asked for.
"""

import difflib
import sqlite3
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from ..errors import LensError
from ..hermes.home import Profile
from ..hermes.messages import read_messages
from ..hermes.secrets import known_secrets
from ..hermes.store import Store
from ..hermes.targets import NO_TARGET, target_of
from ..ledger import queries
from ..ledger.itemizing import message_rows
from ..ledger.ledger import Ledger
from ..ledger.measure import summed
from ..ledger.selecting import window_of
from ..ledger.views import MessageRow, Row, Scope, UseRow
from ..model import Usage
from ..shares import apportion

MOST_SESSIONS = 500  # each is replayed and read
ARCHIVED, REST = "(in sessions that Hermes has deleted)", "(all others)"


@dataclass(kw_only=True, slots=True)
class TargetRow(Row):
    """`calls` counts the tool's uses on it."""

    chars: int = 0


@dataclass
class Targets:
    tool: UseRow
    rows: list[TargetRow]  # they sum to `tool`
    messages: dict[str, list[MessageRow]] = field(default_factory=dict)  # by a row's name


def targets_of(ledger: Ledger, scope: Scope, name: str) -> Targets:
    tool, measure = _tool(ledger.tools(scope), name), ledger.measure(scope)
    own = replace(scope, subject=tool.name)
    messages = ledger.ask(lambda db: _messages(db, ledger, own))
    window, rows = window_of(scope), []
    for target, results in messages.items():
        used = [row for row in results if window.holds(row.at) and row.message is not None]
        whole = summed(results)
        rows.append(TargetRow.of(whole.usage, name=target, chars=sum(row.chars for row in used)))
        rows[-1].calls, rows[-1].basis, rows[-1].usd_basis = len(used), tool.basis, tool.usd_basis
    rows.sort(key=measure.rank, reverse=True)
    _balance(rows, tool)
    return Targets(tool, rows, messages)


def _tool(tools: list[UseRow], name: str) -> UseRow:
    by_name = {row.name.casefold(): row for row in tools} | {row.name: row for row in tools}
    if found := by_name.get(name) or by_name.get(name.strip().casefold()):
        return found
    near = difflib.get_close_matches(name, [row.name for row in tools], 1)
    hint = f"Did you mean {near[0]}?" if near else "`hermes-lens tools` lists those that were."
    raise LensError(f"No tool {name!r} was used in this window. {hint}")


def _messages(db: sqlite3.Connection, ledger: Ledger, scope: Scope) -> dict[str, list[MessageRow]]:
    found: dict[str, list[MessageRow]] = defaultdict(list)
    keys = queries.leading(db, scope, queries.measure_in(db, scope).sort, MOST_SESSIONS)
    with ExitStack() as stack:
        readers: dict[str, _Reader] = {}
        for replayed in ledger.replays_in(db, keys):
            ref = replayed.ref
            results = [row for row in message_rows(replayed, scope) if row.tool_call_id is not None]
            if queries.is_archived(db, ref):
                found[ARCHIVED] += results
                continue
            if ref.profile not in readers:
                readers[ref.profile] = _Reader(ledger.home.profile(ref.profile), stack)
            targets = readers[ref.profile].targets(
                replayed.replay.session.stand_in or ref.id, results
            )
            for row in results:
                found[targets.get(row.message or 0, NO_TARGET)].append(row)
    return {target: rows for target, rows in found.items() if rows}


class _Reader:
    def __init__(self, profile: Profile, stack: ExitStack) -> None:
        self._store, self._secrets = (
            stack.enter_context(Store(profile.store)),
            known_secrets(profile),
        )

    def targets(self, session: str, results: list[MessageRow]) -> dict[int, str]:
        """By the id of the result."""
        wanted = {row.message for row in results}
        messages = read_messages(next(self._store.transcripts([session])), [])
        return {
            message.id: target_of(message.answers, self._secrets)
            for message in messages
            if message.id in wanted and message.answers
        }


def _balance(rows: list[TargetRow], tool: UseRow) -> None:
    """What was not itemized gets a row. A result that a continuation repeats is no second use."""
    rest = tool.usage - sum((row.usage for row in rows), Usage())
    if rest.tokens or rest.nano or not rows:
        chars = max(0, tool.chars - sum(row.chars for row in rows))
        rows.append(TargetRow.of(rest, name=REST, chars=chars, basis=tool.basis))
        rows[-1].calls, rows[-1].usd_basis = max(0, rest.calls), tool.usd_basis
    for figure in ("calls", "chars"):
        shares = apportion(getattr(tool, figure), [getattr(row, figure) for row in rows])
        for row, share in zip(rows, shares, strict=True):
            setattr(row, figure, share)
