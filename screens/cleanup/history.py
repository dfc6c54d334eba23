"""Every action on this home. Any one of them can be undone."""

from textual.binding import Binding

from ...data.actions.journal import Action, history, nothing_changed
from ...data.audit.audit import Audit
from ...data.display import moment
from ...widgets.captions import counted
from ...widgets.columns import Column
from ...widgets.paint import text
from ..view import View
from .section import Contents, Section


class HistorySection(Section[Action]):
    TITLE = "History"
    MARKS = False
    BINDINGS = [
        Binding("enter", "open", "undo this", tooltip="See this action, and undo it"),
        Binding("P", "screen.purge", "purge", tooltip="Delete the quarantine for good"),
    ]

    def read(self, audit: Audit, view: View) -> Contents[Action]:
        actions = history(view.home, audit.warnings, view.profile)
        columns: list[Column[Action]] = [
            Column("Actions", lambda action: action.title, width=24),
            Column("no.", lambda action: str(action.id), lambda action: action.id, 3),
            Column("when", lambda action: moment(action.at), lambda action: action.at, 12, 1),
            Column("state", lambda a: text(a.standing, "" if a.undoable else "$muted"), width=13),
        ]
        empty = nothing_changed(view.home, view.profile)
        return Contents(columns, actions, [counted(len(actions), "action")], empty)

    def name_row(self, row: Action) -> int:
        return row.id

    def explain(self, row: Action) -> str:
        return "\n".join(f"{c.profile}: {c.target}  {c.why}" for c in row.changes[:8])

    def enter(self, row: Action) -> None:
        self.host.undo(row.id)
