"""Every action on this home. Any one of them can be undone."""

from textual.binding import Binding

from ...data.display import moment
from ...data.results.audit import Audit
from ...data.results.changes import Action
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
        lens = view.lens.but(warnings=audit.warnings)
        several = "Each home has its own history. To see one, start with its --home alone."
        actions = [] if view.home.is_several else lens.history()
        columns: list[Column[Action]] = [
            Column("History", lambda action: action.title, width=24),
            Column("no.", lambda action: str(action.id), lambda action: action.id, 3),
            Column("when", lambda action: moment(action.at), lambda action: action.at, 12, 1),
            Column("state", lambda a: text(a.standing, "" if a.undoable else "$muted"), width=13),
        ]
        empty = several if view.home.is_several else lens.nothing_changed()
        return Contents(columns, actions, [counted(len(actions), "action")], empty)

    def name_row(self, row: Action) -> int:
        return row.id

    def explain(self, row: Action) -> str:
        return "\n".join(f"{c.profile}: {c.target}  {c.why}" for c in row.changes[:8])

    def enter(self, row: Action) -> None:
        self.host.undo(row.id)
