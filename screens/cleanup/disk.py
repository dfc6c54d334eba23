"""What can go from the disk, and what fills it."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content

from ...data.display import size
from ...data.results.audit import Audit, DiskUse, Heap, heaps
from ...data.results.changes import Choice
from ...data.results.lines import cruft_size, home_size, space_lines
from ...widgets.captions import stat
from ...widgets.columns import AnyColumn, Bar, Column
from ...widgets.paint import phrase, text
from ..view import View
from .section import Contents, Section, profile_column


def _state(row: Heap) -> Content:
    return text("can go", "$warning") if row.verdict == "cruft" else text("kept", "$muted")


class DiskSection(Section[Heap]):
    TITLE = "Disk"
    BINDINGS = [
        Binding("enter", "open", "remove", tooltip="Quarantine the marked rows, or this one"),
        Binding(
            "c", "clean", "remove all", tooltip="Quarantine the marked rows, or all that can go"
        ),
        Binding("P", "screen.purge", "purge", tooltip="Delete the quarantine for good"),
    ]

    def read(self, audit: Audit, view: View) -> Contents[Heap]:
        rows = heaps(audit.disk)
        cruft = [row for row in rows if row.verdict == "cruft"]
        columns: list[Column[Heap]] = [
            Column("Files on disk", lambda row: row.target, width=33),
            *profile_column(view, lambda row: row.profile),
            Column("size", lambda row: size(row.size), lambda row: row.size),
            Column("state", _state),
            Column("why", lambda row: phrase(row.why, "$muted"), width=14),
        ]
        facts = [
            stat(size(cruft_size(rows)), "can go"),
            stat(size(view.lens.quarantined()[1]), "in the quarantine"),
        ]
        return Contents(columns, rows, facts, "There are no leftover files.", len(cruft))

    def name_row(self, row: Heap) -> tuple[str, str]:
        return row.profile, row.target

    def may_mark(self, row: Heap) -> bool:
        return row.verdict != "protected"

    def explain(self, row: Heap) -> str:
        return "\n".join([row.why, *row.entries[1:]])

    def enter(self, row: Heap) -> None:
        self._remove(self.chosen)

    def action_clean(self) -> None:
        self._remove(self.marked)

    def _remove(self, rows: Sequence[Heap]) -> None:
        choice = Choice({(row.profile, target) for row in rows for target in row.targets} or None)
        self.host.propose(lambda lens, audit: lens.plan_disk(audit, choice), "Quarantine")


class SpaceSection(Section[DiskUse]):
    """Measuring takes seconds on a large home, so it is done on request and kept."""

    TITLE = "Space"
    MARKS = False

    def __init__(self) -> None:
        super().__init__()
        self.opens = None
        self._usage: list[DiskUse] = []
        self.show([], [], "Go to this section to measure what fills the home.")

    def read(self, audit: Audit, view: View) -> Contents[DiskUse]:
        def name(usage: DiskUse) -> str:
            return usage.part.name if usage.within == "home" else f"└ {usage.part.name}"

        rows, self._usage = space_lines(audit), audit.usage
        columns: list[AnyColumn[DiskUse]] = [
            Column("What fills the home", name, width=29),
            *profile_column(view, lambda usage: usage.profile),
            Column("size", lambda usage: usage.shown_size, lambda usage: usage.part.size, 9),
            Bar(lambda usage: usage.part.size),
        ]
        cruft = cruft_size(heaps(audit.disk))
        facts = [
            stat(size(home_size(audit)), "in all"),
            stat(size(cruft), "can go safely: see Disk")
            if cruft
            else text("no leftover files", "$muted"),
        ]
        return Contents(columns, rows, facts, "The home is empty.")

    def name_row(self, row: DiskUse) -> tuple[str, str, str]:
        return row.profile, row.within, row.part.name

    def explain(self, row: DiskUse) -> str:
        """A store has the advice of its parts."""
        inner = [
            u.part for u in self._usage if (u.profile, u.within) == (row.profile, row.part.name)
        ]
        return "\n".join(
            f"{part.name}: {part.advice}" for part in inner or [row.part] if part.advice
        )
