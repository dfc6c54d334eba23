"""Open sessions, and the chats that may answer again."""

from dataclasses import replace
from functools import partial

from msgspec import structs
from textual.binding import Binding
from textual.content import Content

from ...data.display import duration
from ...data.lens import Lens
from ...data.results import LensError
from ...data.results.audit import Audit
from ...data.results.bill import SessionRef
from ...data.results.lines import SessionLine, session_lines
from ...widgets.captions import stat
from ...widgets.columns import Column
from ...widgets.dialogs import Prompt
from ...widgets.paint import phrase, text
from ..session import SessionScreen
from ..view import View
from .section import Contents, Section, profile_column

_STYLES = {"stale": "$warning", "live": "$success", "held": "$muted"}
_WORDS = {"held": "kept open"}


def _state(line: SessionLine) -> Content:
    return text(_WORDS.get(line.status, line.status), _STYLES.get(line.status, "$muted"))


class SessionsSection(Section[SessionLine]):
    TITLE = "Sessions"
    BINDINGS = [
        Binding("enter", "open", "close", tooltip="Close the marked sessions, or this one"),
        Binding("c", "clean", "close all", tooltip="Close the marked, or all stale, sessions"),
        Binding("o", "look", "open", tooltip="Open the session, to see what it was"),
        Binding("H", "hours", "hours", tooltip="Change the hours after which one is stale"),
    ]

    def read(self, audit: Audit, view: View) -> Contents[SessionLine]:
        lines = session_lines(audit)
        counts = {status: sum(line.status == status for line in lines) for status in _STYLES}
        columns: list[Column[SessionLine]] = [
            Column("Open sessions", lambda line: line.title, width=18),
            *profile_column(view, lambda line: line.profile),
            Column("source", lambda line: line.source, None, 8, 1, "$muted"),
            Column("idle", lambda line: duration(line.idle), lambda line: line.idle or 0, 4),
            Column("state", _state, width=9),
            Column("why", lambda line: phrase(line.why, "$muted"), width=14),
        ]
        facts = [
            stat(f"{number:,}", _WORDS.get(status, status)) for status, number in counts.items()
        ]
        facts.append(text(f"stale after {audit.stale_hours:g} idle hours", "$muted"))
        return Contents(columns, lines, facts, "No session is open.", counts["stale"])

    def name_row(self, row: SessionLine) -> tuple[str, str]:
        return row.profile, row.id

    def may_mark(self, row: SessionLine) -> bool:
        return row.status == "stale"

    def explain(self, row: SessionLine) -> str:
        return f"{row.profile}/{row.id}\n{row.why}"

    def enter(self, row: SessionLine) -> None:
        self._close(self.chosen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "hours" or super().check_action(action, parameters)

    def action_look(self) -> None:
        if line := self.current:
            self.host.open(SessionScreen(SessionRef(line.profile, line.id), line.title))

    def action_clean(self) -> None:
        self._close(self.marked)

    def _close(self, lines: list[SessionLine]) -> None:
        choice = self.choice(lines)
        self.host.propose(lambda lens, audit: lens.plan_sessions(audit, choice), "Close sessions")

    def action_hours(self) -> None:
        advice = "An open session is stale after so many hours without activity."
        usual = f"{self.host.view.settings.stale_hours:g}"
        save = partial(_saved_hours, self.host.view.lens)
        self.app.push_screen(Prompt("Stale after", advice, save, usual), self._set_hours)

    def _set_hours(self, hours: float | None) -> None:
        if hours:
            view = self.host.view
            settings = structs.replace(view.settings, stale_hours=hours)
            self.host.shell.change_view(replace(self.host.shell.view, settings=settings))


def _saved_hours(lens: Lens, typed: str) -> float:
    try:
        hours = float(typed)
        if not 0 < hours <= 1e6:
            raise ValueError
        lens.remember(stale_hours=hours)
    except ValueError:
        raise LensError("Type a number of hours above 0.") from None
    except OSError as error:
        raise LensError(f"The setting cannot be saved: {error.strerror}.") from error
    return hours
