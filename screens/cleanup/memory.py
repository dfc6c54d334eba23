"""Memory entries: what each costs, what is wrong with it, and editing them."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.binding import Binding
from textual.content import Content

from ...data.display import count, money, percent, plain
from ...data.results.audit import Audit, Carried, MemoryEntry
from ...data.results.changes import Choice, Plan
from ...data.results.lines import MemoryLine, memory_lines, texts_that_stay
from ...widgets.captions import stat
from ...widgets.columns import Column
from ...widgets.paint import text
from ..view import View
from .editor import MemoryEditor
from .section import Contents, Section, profile_column


class MemorySection(Section[MemoryLine]):
    TITLE = "Memory"
    BINDINGS = [
        Binding(
            "enter", "open", "edit", tooltip="Merge or rewrite the marked entries, or this one"
        ),
        Binding("d", "drop", "drop", tooltip="Drop the marked entries, or this one"),
        Binding("c", "clean", "remove duplicates", tooltip="Remove the exact duplicates"),
    ]

    def read(self, audit: Audit, view: View) -> Contents[MemoryLine]:
        bills, lines, facts = view.lens.memory_bills(), [], []
        for file in (file for files in audit.files.values() for file in files):
            lines += memory_lines(audit, file, bills)
            whose = "" if file.profile == audit.profiles[0] else f"{file.profile.name}/"
            facts.append(stat(percent(file.used, file.limit), f"of {whose}{file.name}'s limit"))
        columns: list[Column[MemoryLine]] = [
            Column("Memory entries", _words, width=24),
            *profile_column(view, lambda line: line.file.profile.name),
            Column("file", lambda line: line.file.name[:-3], None, 6, 1, "$muted"),
            Column("fault", _fault, width=13),
            _figure("of limit", lambda cost: cost.share, lambda share: percent(share or 0, 1), 0),
            _figure("tokens/mo", lambda cost: cost.tokens, lambda n: count(n, True), 3),
            _figure("cost/mo", lambda cost: cost.usd, lambda usd: money(usd, True), 0),
        ]
        return Contents(columns, lines, facts, "Memory is empty.", len(audit.memory))

    def name_row(self, row: MemoryLine) -> tuple[str, MemoryEntry, int]:
        return row.file.profile.name, row.entry, row.copy

    def may_mark(self, row: MemoryLine) -> bool:
        return row.cost is not None

    def explain(self, row: MemoryLine) -> str:
        return "\n".join(f"{item.kind}: {item.why}" for item in row.faults) or row.entry.text

    def about(self, row: MemoryLine) -> Content:
        return Content(plain(self.explain(row)[:2000]))  # it quotes the entry, backticks and all

    def enter(self, row: MemoryLine) -> None:
        lines, item = self.chosen, None if self.marked else next(iter(row.faults), None)
        places = item.places if item else [line.entry for line in lines]
        if not row.file.readable and not self.marked:
            self.host.tell(row.file.drift or "", failed=True)
        elif places and (profile := self._profile_of(lines)):
            plan = partial(self._plan, profile, places)
            editor = MemoryEditor(places, item, plan, self.host.refusal)
            self.app.push_screen(editor, self._edited)

    def _edited(self, plan: Plan | None) -> None:
        if plan:
            self.host.carry_out(plan)

    def _plan(self, profile: str, places: Sequence[MemoryEntry], new: Sequence[str]) -> Plan:
        return self.host.view.lens.plan_rewrite(self.host.audit(), profile, places, new)

    def action_drop(self) -> None:
        lines = [line for line in self.chosen if line.cost]
        if lines and (profile := self._profile_of(lines)):
            places, kept = [line.entry for line in lines], texts_that_stay(lines)
            self.host.propose(
                lambda lens, audit: lens.plan_rewrite(audit, profile, places, kept), "Drop"
            )

    def action_clean(self) -> None:
        self.host.propose(lambda lens, audit: lens.plan_memory(audit, Choice()), "Remove")

    def _profile_of(self, lines: list[MemoryLine]) -> str | None:
        if len(profiles := {line.file.profile.name for line in lines}) > 1:
            self.host.tell("Mark the entries of one profile at a time.", failed=True)
            return None
        return profiles.pop()


def _words(line: MemoryLine) -> Content:
    return text(line.cost.text) if line.cost else text(f"All of {line.file.name}", "bold")


def _fault(line: MemoryLine) -> Content:
    return text(", ".join(dict.fromkeys(item.kind for item in line.faults)), "$warning")


def _figure(
    heading: str,
    of: Callable[[Carried], float | None],
    spell: Callable[[float | None], str],
    drop: int,
) -> Column[MemoryLine]:
    return Column(
        heading,
        lambda line: spell(of(line.cost)) if line.cost else "",
        lambda line: (line.cost and of(line.cost)) or 0,
        5,
        drop,
    )
