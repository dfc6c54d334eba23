"""Parts of the system prompt that are larger than they need to be."""

from collections.abc import Iterator
from dataclasses import replace

from ...display import count, plural
from ...hermes.prompt import is_hermes_guide
from ...ledger.views import Scope
from ...replay.categories import INSTRUCTIONS, MEMORY, SKILLS_INDEX, SYSTEM_PROMPT
from ..book import Book, Detector, Draft, Stake, parts_of
from ..sheet import Key, Sheet

# In tokens. Hermes's own instructions take up to 4,000, and its memory at the usual limits 2,000.
MOST_INSTRUCTIONS, MOST_MEMORY, MOST_INDEX, MOST_CONTEXT_FILE = 6_000, 2_500, 4_000, 3_000
_MARGIN = 1.2
_FOLDER = "terminal.cwd"


def report(book: Book) -> Iterator[Draft]:
    keys = [(kind, subject) for kind in (SYSTEM_PROMPT, MEMORY) for subject in book.subjects(kind)]
    for key in sorted([*keys, SKILLS_INDEX[:2]]):
        for place, stakes in sorted(_too_large(book, key).items()):
            size = _size_now(book, key, place, stakes)
            if size > _limit(key) * _MARGIN:
                yield from _drafts(book, key, place, size, stakes)


def _too_large(book: Book, key: Key) -> dict[str, list[Stake]]:
    """What each session was sent of it beyond its limit, by place."""
    limit, places = _limit(key), dict[str, list[Stake]]()
    for stake in book.stakes(*key):
        size = stake.sheet.parts[key].size
        if size > limit * _MARGIN:
            stake.share, stake.note = 1 - limit / size, f"{count(size, True)} tokens in each call"
            places.setdefault(_place(key, stake.sheet), []).append(stake)
    return places


def _size_now(book: Book, key: Key, place: str, stakes: list[Stake]) -> int:
    """In the newest like session, since it may have been shortened."""
    sources = {stake.sheet.source for stake in stakes}
    alike = (s for s in book.history if s.calls and s.source in sources and _place(key, s) == place)
    newest = max(alike, key=lambda sheet: sheet.first or 0, default=stakes[-1].sheet)
    return newest.parts[key].size if key in newest.parts else 0


def _limit(key: Key) -> int:
    named = {INSTRUCTIONS[:2]: MOST_INSTRUCTIONS, SKILLS_INDEX[:2]: MOST_INDEX}
    return named.get(key) or (MOST_MEMORY if key[0] == MEMORY else MOST_CONTEXT_FILE)


def _place(key: Key, sheet: Sheet) -> str:
    """Each project has context files of its own."""
    return sheet.folder or "" if key[0] == SYSTEM_PROMPT and key != INSTRUCTIONS[:2] else ""


def _drafts(book: Book, key: Key, place: str, size: int, stakes: list[Stake]) -> Iterator[Draft]:
    own, others = _of_hermes(book, key, stakes), stakes
    if own:
        yield _move_away(book, key, place, size, own)
        sources = {stake.sheet.source for stake in own}
        others = [stake for stake in stakes if stake.sheet.source not in sources]
    if others:
        draft = _draft(key, place, size, others)
        yield replace(draft, subject=f"{draft.subject} project") if own else draft


def _of_hermes(book: Book, key: Key, stakes: list[Stake]) -> list[Stake]:
    """Those whose file is the guide for Hermes's contributors. Each source's newest tells."""
    if not book.home or key[0] != SYSTEM_PROMPT or key == INSTRUCTIONS[:2]:
        return []
    oldest_first = sorted((stake.sheet for stake in stakes), key=lambda sheet: sheet.first or 0)
    newest = {sheet.source: sheet for sheet in oldest_first}
    sources = {
        s for s, sheet in newest.items() if is_hermes_guide(book.system_prompt(sheet), key[1])
    }
    return [stake for stake in stakes if stake.sheet.source in sources]


def _move_away(book: Book, key: Key, place: str, size: int, stakes: list[Stake]) -> Draft:
    """Trimming it would be lost with Hermes's next update, and none of it is of use."""
    step = "In config.yaml, set `terminal.cwd` to a folder of your own, and restart the gateway."
    sheets = [stake.sheet for stake in stakes]
    plan = [step]
    if any(sheet.source in ("cli", "tui") for sheet in sheets):
        plan.append("Start `hermes` from another folder, unless you are working on Hermes itself.")
    folder = book.config.text(_FOLDER)
    is_moved = (
        len(plan) == 1 and folder not in ("", ".", "auto", "cwd") and "hermes-agent" not in folder
    )
    return Draft(
        subject=f"{key[1]} {place}",
        title=f"Hermes's own {key[1]} adds {count(size, True)} tokens to every call",
        why=f"{plural(len(sheets), 'session')} ran in Hermes's source folder, and so loaded the"
        " guide for its contributors. The saving is for not loading it.",
        stakes=[Stake(stake.sheet, key, note=stake.note) for stake in stakes],
        risk="low",
        risk_note="Commands and relative paths then start in the other folder.",
        plan=plan,
        prompt="You run in your own source folder, and load its contributors' guide on every call."
        " Ask me for a working folder, and set terminal.cwd to it in your config.yaml.",
        watch=Scope(category=key[0], subject=key[1]),
        fixed=f"{_FOLDER} already names another folder." if is_moved else "",
    )


def _draft(key: Key, place: str, size: int, stakes: list[Stake]) -> Draft:
    category, name = key
    if key == INSTRUCTIONS[:2]:
        name, step = "The system prompt", "Shorten SOUL.md, and move rarely needed rules to a skill"
    elif key == SKILLS_INDEX[:2]:
        name, step = "The skills index", "Merge or disable skills, and shorten their descriptions"
    elif category == MEMORY:
        step = f"Remove stale and repeated entries from {name}, and move procedures to skills"
    else:
        if place:
            name += f" in {place}"
        step = f"Keep only what every task needs in {name}, and link to the rest"
    plan = [f"{step}."]
    if category == MEMORY:
        plan.append("`hermes-lens audit` lists such entries.")
    calls = plural(sum(part.count for part in parts_of(stakes)), "call")
    return Draft(
        subject=f"{key[1]} {place}",
        title=f"{name} adds {count(size, True)} tokens to every call",
        why=f"It was sent with {calls}. The saving is for bringing it down to"
        f" {count(_limit(key))}.",
        stakes=stakes,
        risk="medium",
        risk_note="The agent no longer sees what you take out, unless it looks it up.",
        plan=plan,
        prompt=f"{step}. It should come to about {_limit(key):,} tokens in all. Show me the"
        " changes before you save them.",
        watch=Scope(category=category, subject=key[1]),
    )


DETECTOR = Detector("prompt", version=1, report=report)
