"""What can be done with the row under the cursor. The `.` key, a right click and the palette ask.

It imports every kind of row, so the first screen does not wait for it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from textual.binding import Binding
from textual.content import Content

from ..data.results.advice import BoardEntry
from ..data.results.bill import (
    GRAINS,
    MCP_SCHEMAS,
    SIDE_TASKS,
    TOOL_RESULTS,
    TOOL_SCHEMAS,
    JobRow,
    MessageRow,
    Scope,
    SessionRef,
    SessionRow,
)
from ..data.results.cache import Loss
from ..data.results.findings import Evidence, Finding
from ..data.results.flame import Frame
from ..data.results.guard import Stop
from ..data.results.lines import JobLine, SessionLine
from ..widgets.dialogs import SPACE, Menu, MenuChoice
from ..widgets.paint import whole_text
from . import menus
from .base import LensScreen
from .compare import CompareScreen
from .findings.acting import ActingScreen
from .findings.waste import WasteScreen
from .findings.whatif import WhatIfScreen
from .help import meaning_of
from .row_changes import close_session, set_cap, switch_job
from .session import SessionScreen
from .sessions import SessionsScreen
from .transcript import TranscriptScreen
from .view import Part

Offer = MenuChoice[Callable[[], object]]

_OF_PANES = ("open", "zoom", "mark", "targets")  # the actions that concern one row
# The setting on which a what-if opens, by the category that it would shrink.
_SETTINGS = {
    TOOL_RESULTS: "tool_output.",
    TOOL_SCHEMAS: "agent.disabled_toolsets",
    MCP_SCHEMAS: "mcp_servers.",
    SIDE_TASKS: "auxiliary.",
    "history": "compression.threshold",
}


def open_menu(screen: LensScreen) -> None:
    row, choices = screen.particulars(), offers(screen)
    if row is None or not choices:
        screen.tell("There is no row here to act on.")
        return
    more = [whole_text(words, "$muted") for words in (*row.cut, row.remark) if words]
    whole = [whole_text(row.title, "bold"), *more]
    menu = Menu("Actions", choices, about=Content("\n").join(whole))

    def run(chosen: Callable[[], object] | None) -> None:
        if chosen:
            screen.call_later(chosen)  # once the menu is gone

    screen.app.push_screen(menu, run)


def offers(screen: LensScreen) -> list[Offer]:
    """The screen's own keys come first and keep their letters; no letter is offered twice."""
    if screen.subject is None:
        return []
    found: dict[str, Offer] = {}
    for offer in (*_of_keys(screen), *_of_row(screen, screen.subject), *_copying(screen)):
        is_taken = any(offer.key == other.key for other in found.values())
        found.setdefault(offer.label, offer._replace(key="") if is_taken else offer)
    return list(found.values())


def _of_keys(screen: LensScreen) -> Iterator[Offer]:
    """Enter, and the keys that act on the row."""
    bound: dict[str, Offer] = {}
    for node, binding, *_ in screen.active_bindings.values():
        name = binding.action.removeprefix("screen.").partition("(")[0]
        if name in screen.ROW_ACTIONS or (node is screen.pane and name in _OF_PANES):
            run = partial(screen.app.run_action, binding.action, node)
            key = _letter(screen, binding)
            bound.setdefault(binding.action, MenuChoice(key, meaning_of(binding), run))
    yield from sorted(bound.values(), key=lambda offer: offer.key != "↵")


def _letter(screen: LensScreen, binding: Binding) -> str:
    shown = screen.app.get_key_display(binding.with_key(binding.key))
    is_letter = len(shown) == 1 and shown.isascii()
    return {"enter": "↵", "space": SPACE}.get(binding.key, shown if is_letter else "")


def _copying(screen: LensScreen) -> Iterator[Offer]:
    if screen.pane and (words := screen.pane.copy_text()):
        yield MenuChoice("y", "Copy it as text", partial(screen.copy, words))


def _of_row(screen: LensScreen, row: object) -> Iterator[Offer]:
    match row:
        case SessionRow():
            yield from _of_session(screen, row.ref, row.is_open, row.is_archived)
        case Loss():
            yield from _of_row(screen, row.session)
        case SessionLine():
            yield from _of_session(screen, SessionRef(row.profile, row.id))
        case Stop():
            yield from _of_session(screen, row.stopped_in)
        case MessageRow() | Evidence():
            yield from _of_message(screen, row)
        case JobRow():
            yield from _of_job(screen, row.profile, row.id, row.name, row.agent and not row.removed)
            if not row.removed:
                switch = partial(switch_job, screen, row.profile, row.id, resume=not row.enabled)
                yield MenuChoice(
                    "p", "Pause this job…" if row.enabled else "Resume this job…", switch
                )
        case JobLine():
            yield from _of_job(screen, row.profile, row.job.id, row.job.name, row.job.agent)
        case BoardEntry():
            yield from _of_row(screen, row.finding)
        case Finding():
            yield from _of_finding(screen, row)
        case Frame() if isinstance(row.row, SessionRow | MessageRow):
            yield from _of_row(screen, row.row)
        case Frame():
            yield from _of_part(screen, Part(row.name, row.scope))
        case Part():
            yield from _of_part(screen, row)


def _opening(screen: LensScreen, key: str, label: str, make: Callable[[], LensScreen]) -> Offer:
    return MenuChoice(key, label, lambda: screen.open(make()))


def _of_session(
    screen: LensScreen, ref: SessionRef, is_open: bool = False, is_archived: bool = False
) -> Iterator[Offer]:
    yield _opening(screen, "t", "Read the transcript", partial(TranscriptScreen, ref))
    yield _opening(screen, "f", "Find what was avoidable in it", partial(WasteScreen, ref))
    yield MenuChoice("d", "Copy the session's id", partial(screen.copy, ref.id))
    if not is_archived:
        yield _resuming(screen, ref)
    what_if = partial(WhatIfScreen, part=Scope(profile=ref.profile, session=ref))
    yield _opening(screen, "i", "Try a what-if on it and its children", what_if)
    cap = partial(set_cap, screen, "session", ref.profile, ref.profile)
    yield MenuChoice("C", "Set a cap on each session…", cap)
    if is_open and not is_archived:
        yield MenuChoice("x", "Close this session…", partial(close_session, screen, ref))


def _resuming(screen: LensScreen, ref: SessionRef) -> Offer:
    def copy() -> None:
        screen.copy(screen.view.lens.resume_command(ref), "Run it in a shell to go on there.")

    return MenuChoice("r", "Copy the command that resumes the session", copy)


def _of_message(screen: LensScreen, row: MessageRow | Evidence) -> Iterator[Offer]:
    ref, message = row.session, row if isinstance(row, MessageRow) else None
    session = partial(SessionScreen, ref, call=message.first_call if message else None)
    yield _opening(screen, "o", "Open its session", session)
    if not isinstance(screen, TranscriptScreen):
        transcript = partial(TranscriptScreen, ref, message)
        yield _opening(screen, "t", "Find it in the transcript", transcript)
    yield MenuChoice("d", "Copy the session's id", partial(screen.copy, ref.id))
    yield _resuming(screen, ref)


def _of_job(
    screen: LensScreen, profile: str, id: str, name: str, calls_the_model: bool
) -> Iterator[Offer]:
    yield MenuChoice("d", "Copy the job's id", partial(screen.copy, id))
    if calls_the_model:
        what_if = partial(WhatIfScreen, part=Scope(profile=profile, job=id), at=f"cron.{id}.")
        yield _opening(screen, "i", "Try a what-if on this job", what_if)
        cap = partial(set_cap, screen, "run", name, profile, id)
        yield MenuChoice("C", "Set a cap on each run…", cap)


def _of_finding(screen: LensScreen, finding: Finding) -> Iterator[Offer]:
    if not isinstance(screen, ActingScreen):  # which has keys for these
        if finding.settings and not screen.part.session:
            plan = partial(screen.offer, lambda lens: lens.plan_finding(finding, screen.view.scope))
            yield MenuChoice("A", "Apply it, after a preview", plan)
        what_if = partial(WhatIfScreen, finding.settings, finding.profile)
        yield _opening(screen, "i", "Try other values in a what-if", what_if)
        prompt = partial(screen.copy, finding.prompt, "Paste it into a Hermes chat.")
        yield MenuChoice("p", "Copy it as a prompt for a Hermes chat", prompt)
    yield MenuChoice("n", "Copy the finding's id", partial(screen.copy, finding.id))


def _of_part(screen: LensScreen, part: Part) -> Iterator[Offer]:
    name, scope = part
    yield _opening(screen, "s", "List its sessions", partial(SessionsScreen, name, scope))
    yield MenuChoice("v", "View it by day, model, source…", partial(menus.view_by, screen, scope))
    is_period = any(getattr(scope, grain) for grain in GRAINS)
    if not (is_period or scope.category or scope.unrecorded or scope.session):
        compare = partial(CompareScreen, scope, crumb=f"what changed in {name}")
        yield _opening(screen, "c", "See why it rose or fell", compare)
    if not scope.unrecorded:
        at = _SETTINGS.get(scope.category or "", "model." if scope.model else "")
        # A setting moves whole sessions, so a what-if cannot keep to a category, model or day.
        sessions = Scope(scope.window, scope.profile, source=scope.source, project=scope.project)
        sessions = replace(sessions, job=scope.job, session=scope.session)
        what_if = partial(WhatIfScreen, part=sessions, at=at)
        yield _opening(screen, "i", "Try a what-if", what_if)
    if scope.day:
        profile = scope.profile or screen.view.profile
        cap = partial(set_cap, screen, "daily", profile or "all profiles", profile)
        yield MenuChoice("C", "Set a cap on each day…", cap)
    yield MenuChoice("n", "Copy its name", partial(screen.copy, name))
