"""Parts of the system prompt that are larger than they need to be."""

from collections.abc import Iterator

from ...display import count, plural
from ...ledger.views import Scope
from ...replay.categories import INSTRUCTIONS, MEMORY, SKILLS_INDEX, SYSTEM_PROMPT
from ..book import Book, Detector, Draft, Stake, parts_of
from ..sheet import Key, Sheet

# In tokens. Hermes's own instructions take up to 4,000, and its memory at the usual limits 2,000.
MOST_INSTRUCTIONS, MOST_MEMORY, MOST_INDEX, MOST_CONTEXT_FILE = 6_000, 2_500, 4_000, 3_000
_MARGIN = 1.2


def report(book: Book) -> Iterator[Draft]:
    found = [*book.stakes(SYSTEM_PROMPT).values(), *book.stakes(MEMORY).values()]
    found.append(book.stakes(SKILLS_INDEX.category).get(SKILLS_INDEX.subject, []))
    places: dict[tuple[Key, str], list[Stake]] = {}
    for stakes in filter(None, found):
        key = stakes[0].part or ("", "")
        limit = _limit(key)
        for stake, part in zip(stakes, parts_of(stakes), strict=True):
            if part.size > limit * _MARGIN:
                note = f"{count(part.size, True)} tokens in each call"
                own = Stake(stake.sheet, key, 1 - limit / part.size, note=note)
                places.setdefault((key, _place(key, stake.sheet)), []).append(own)
    for (key, place), stakes in sorted(places.items()):
        # It may have been shortened since.
        sources = {stake.sheet.source for stake in stakes}
        alike = (s for s in book.history if s.calls and s.source in sources)
        alike = (sheet for sheet in alike if _place(key, sheet) == place)
        newest = max(alike, key=lambda sheet: sheet.first or 0, default=stakes[-1].sheet)
        if key in newest.parts and (size := newest.parts[key].size) > _limit(key) * _MARGIN:
            yield _draft(key, place, size, stakes)


def _limit(key: Key) -> int:
    named = {INSTRUCTIONS[:2]: MOST_INSTRUCTIONS, SKILLS_INDEX[:2]: MOST_INDEX}
    return named.get(key) or (MOST_MEMORY if key[0] == MEMORY else MOST_CONTEXT_FILE)


def _place(key: Key, sheet: Sheet) -> str:
    """Each project has context files of its own."""
    return sheet.folder or "" if key[0] == SYSTEM_PROMPT and key != INSTRUCTIONS[:2] else ""


def _draft(key: Key, place: str, size: int, stakes: list[Stake]) -> Draft:
    category, name = key
    if key == INSTRUCTIONS[:2]:
        name, step = "The system prompt", "Shorten SOUL.md, and move rarely needed rules to a skill"
    elif key == SKILLS_INDEX[:2]:
        name, step = "The skills index", "Merge or disable skills, and shorten their descriptions"
    elif category == MEMORY:
        step = f"Remove stale and repeated entries from {name}, and move procedures to skills"
    else:
        name += f" in {place}" * bool(place)
        step = f"Keep only what every task needs in {name}, and link to the rest"
    calls = plural(sum(part.count for part in parts_of(stakes)), "call")
    return Draft(
        subject=f"{key[1]} {place}",
        title=f"{name} adds {count(size, True)} tokens to every call",
        why=f"It went with {calls}. The saving is for bringing it down to {count(_limit(key))}.",
        stakes=stakes,
        risk="medium",
        risk_note="The agent no longer sees what you take out, unless it looks it up.",
        plan=[f"{step}.", *["`hermes-lens audit` lists such entries."] * (category == MEMORY)],
        prompt=f"{step}. It should come to about {_limit(key):,} tokens in all. Show me the"
        " changes before you save them.",
        watch=Scope(category=category, subject=key[1]),
    )


DETECTOR = Detector("prompt", version=1, report=report)
