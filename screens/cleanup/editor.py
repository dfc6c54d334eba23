"""Memory entries as they are, beside what is to stand in their place."""

from asyncio import to_thread
from collections.abc import Callable, Sequence

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static, TextArea

from ...data.display import plain, plural
from ...data.results import LensError
from ...data.results.audit import MemoryEntry, MemoryItem, join, split
from ...data.results.changes import Plan
from ...widgets.dialogs import CANCEL, Dialog
from ...widgets.plan import ConfirmPlan


class MemoryEditor(Dialog[Plan]):
    """Answers with the plan once its diff is confirmed. A cancelled diff comes back to the text."""

    DEFAULT_CSS = """
    MemoryEditor {
        #box { width: 140; height: 30; }
        #why { height: auto; max-height: 3; color: $warning; }
        #sides { height: 1fr; }
        #now, TextArea, TextArea:focus {
            width: 1fr; height: 1fr; padding: 0 1; background: $surface;
            border: round $faint; border-title-color: $muted; scrollbar-size-vertical: 1;
        }
        TextArea:focus { border: heavy $accent; border-title-color: $accent; }
        #tally { height: auto; color: $muted; }
    }
    """
    BINDINGS = [Binding("ctrl+s", "review", "Review")]
    HINTS = (("ctrl+s", "review", "review"), CANCEL)
    AUTO_FOCUS = "TextArea"

    def __init__(
        self,
        entries: Sequence[MemoryEntry],
        item: MemoryItem | None,
        plan: Callable[[Sequence[str]], Plan],
        refusal: str,
    ) -> None:
        super().__init__(f"Memory: {item.kind}" if item else "Memory")
        self.entries, self.item, self.plan, self.refusal = entries, item, plan, refusal
        as_is = [entry.text for entry in entries]
        proposal = item.proposal if item and item.proposal is not None else as_is
        self.area = TextArea(plain(join(proposal)), highlight_cursor_line=False)

    def compose_box(self) -> ComposeResult:
        if self.item:
            yield Static(Content(plain(self.item.why)), id="why")
        with Horizontal(id="sides"):
            with VerticalScroll(id="now") as now:
                now.border_title, self.area.border_title = "Now", "After"
                yield Static(Content("\n\n").join(map(self._numbered, range(len(self.entries)))))
            yield self.area
        yield Static(id="tally")
        with Horizontal(id="buttons"):
            for number in range(2) if len(self.entries) == 2 else ():
                yield Button(f"Keep {number + 1}", name=self.entries[number].text, compact=True)
            yield Button("Drop", name="", compact=True)
            yield Button("Review", id="review", compact=True)

    def _numbered(self, number: int) -> Content:
        target, words = self.entries[number]
        return Content.assemble((f"{number + 1}  {target}\n", "$muted"), plain(words))

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they would cover the buttons
        self.on_text_area_changed()

    def on_text_area_changed(self) -> None:
        entries, old = split(self.area.text), join(entry.text for entry in self.entries)
        self._say(
            f"{plural(len(entries), 'entry', 'entries')}, {len(join(entries)):,} characters"
            f" (now {len(old):,}). A line with a lone § starts another."
        )

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.name is not None:
            self.area.text = plain(event.button.name)
        self.action_review()

    @work(exclusive=True)
    async def action_review(self) -> None:
        try:
            plan = await to_thread(self.plan, split(self.area.text))
        except (LensError, OSError) as error:
            self._say(str(error), "$error")
            return
        if await self.app.push_screen_wait(ConfirmPlan(plan, "Write", self.refusal)):
            self.dismiss(plan)

    def _say(self, words: str, style: str = "") -> None:
        self.query_one("#tally", Static).update(Content.styled(plain(words), style))
