"""Skills that are large, that are loaded again, or that only take up room in the index."""

from collections.abc import Iterator
from functools import partial

from ...clock import DAY, now
from ...display import count, plural
from ...hermes.prompt import indexed_skills
from ...hermes.skill_usage import read_skill_usage
from ...hermes.tool_calls import SKILL_MANAGE
from ...ledger.views import Scope
from ...replay.categories import SKILLS, SKILLS_INDEX
from ...replay.transcript import Item, Transcript
from ..book import LOOK_BACK, Book, Detector, Draft, Stake, never_in_chats, parts_of
from ..steps import Steps
from ..tally import Waste
from ..wording import KEEP_THE_RULE, in_sessions, listed

LARGE, ENOUGH = 5_000, 2_500  # tokens
_NEW = 7 * DAY  # a skill of this age has had no chance yet
_SAME_SIZE = 0.2
_LARGE, _RELOADED = "large skill", "reloaded skill"
_INDEX = SKILLS_INDEX[:2]


def spot(steps: Steps) -> Iterator[Waste]:
    if steps.replay.session.job:
        return
    loaded: dict[str, list[Item]] = {}
    for item in _loads_and_edits(steps.transcript):
        category, name, tool = steps.transcript.labels[item.label]
        if tool == SKILL_MANAGE:
            loaded.clear()
        if category != SKILLS or item.origin or item.message in steps.wasted:
            continue
        waste = partial(Waste, message=item.message, results=[item], items=[item])
        if any(_is_loaded_again(item, old) for old in loaded.get(name, ())):
            yield waste(kind=_RELOADED, note=f"{name} was in context already")
        elif item.tokens > LARGE:
            note = f"{name} was sent with {plural(steps.replay.leaves(item) - item.enter, 'call')}"
            yield waste(kind=_LARGE, subject=name, note=note, share=1 - ENOUGH / item.tokens)
        loaded.setdefault(name, []).append(item)


def _loads_and_edits(transcript: Transcript) -> list[Item]:
    labels = enumerate(transcript.labels)
    wanted = {n for n, label in labels if label.category == SKILLS or label.tool == SKILL_MANAGE}
    wanted -= {item.label for item in transcript.fixed}
    return [item for item in transcript.items if item.label in wanted] if wanted else []


def _is_loaded_again(item: Item, old: Item) -> bool:
    """Two calls of the tool that differ read two files of the skill; equal ones are repeats."""
    if old.leave <= item.enter or (old.use and item.use):
        return False
    return abs(old.tokens - item.tokens) <= _SAME_SIZE * old.tokens


def report(book: Book) -> Iterator[Draft]:
    if stakes := book.stakes(_RELOADED):
        times = plural(sum(part.count for part in parts_of(stakes)), "time")
        yield Draft(
            subject=_RELOADED,
            title=f"A skill that was still in context was loaded again, {times}",
            why=f"{in_sessions(book, stakes)} a slash command or a channel brought in a skill that"
            " the conversation also got by other means or earlier. Both copies were re-sent"
            " with every later call.",
            stakes=stakes,
            risk="none",
            risk_note="The first copy is still there.",
            plan=["Send a skill's slash command once in a conversation.", KEEP_THE_RULE],
            prompt="If a skill's text is already in this conversation, do not load it again.",
            watch=Scope(category=SKILLS),
        )
    for name in sorted(book.subjects(_LARGE)):
        if _is_still_large(book, name):
            yield _large(book, name, book.stakes(_LARGE, name))
    yield from _never_loaded(book)


def _is_still_large(book: Book, name: str) -> bool:
    loads = [s for s in book.history if name in s.shape.skills and not s.job]
    last = max(loads, key=lambda sheet: sheet.last or 0, default=None)
    return last is None or (_LARGE, name) in last.parts


def _large(book: Book, name: str, stakes: list[Stake]) -> Draft:
    size = count(max(part.size for part in parts_of(stakes)), True)
    return Draft(
        subject=name,
        title=f"Skill {name} puts {size} tokens into each call after it is loaded",
        why=f"{in_sessions(book, stakes)} it was loaded in full and re-sent with every later call."
        f" The saving is for a core of {count(ENOUGH)} tokens, with the rest loaded only when"
        " it is needed.",
        stakes=stakes,
        risk="low",
        risk_note="The agent needs one more call when it does want the detail.",
        plan=["Keep the steps in SKILL.md, and move the detail to files under its references/."],
        prompt=f"The skill {name} is too long. Keep its SKILL.md under {ENOUGH:,} tokens: move"
        " examples and detail to files under references/, and link to them. Lose nothing.",
        watch=Scope(category=SKILLS, subject=name),
    )


def _never_loaded(book: Book) -> Iterator[Draft]:
    stakes = book.stakes(*_INDEX)
    indexed = [sheet for sheet in book.history if _INDEX in sheet.parts]
    if not stakes or not indexed:
        return
    newest = max(indexed, key=lambda sheet: sheet.first or 0)
    lines, whole = indexed_skills(book.system_prompt(newest))
    wanted = _in_use_or_disabled(book)
    if unused := [name for name in lines if name.casefold() not in wanted]:
        index = newest.parts[_INDEX].size
        size = index * sum(lines[name] for name in unused) / whole
        kept, note = index - size, "each call listed them"
        yield Draft(
            subject=SKILLS_INDEX.subject,
            title=f"{len(unused):,} of {plural(len(lines), 'skill')} in the skills index never"
            " loaded",
            why=f"Their lines add {count(size, True)} tokens to every call, and none was loaded in"
            f" {plural(len(book.history), 'session')}: {listed(unused, 8)}.",
            stakes=[
                Stake(stake.sheet, stake.part, min(size, part.size - kept) / part.size, note=note)
                for stake, part in zip(stakes, parts_of(stakes), strict=True)
                if part.size
            ],
            risk="low",
            risk_note="The agent no longer knows of a disabled skill. Its files stay.",
            plan=["In config.yaml, list those that you can do without under `skills.disabled`."],
            prompt=f"I never use these skills: {', '.join(unused)}. Add them to the list"
            " skills.disabled in your config.yaml, and change nothing else.",
            watch=Scope(category=SKILLS, subject=SKILLS_INDEX.subject),
            grounds=never_in_chats(indexed),
        )


def _in_use_or_disabled(book: Book) -> set[str]:
    names = set(book.config.names("skills.disabled")).union(
        *{sheet.shape.skills for sheet in book.history},
        *([name.rpartition("/")[2] for name in job.skills] for job in book.jobs.values()),
    )
    for name, usage in read_skill_usage(book.profile, book.warnings).items():
        is_recent = usage.is_used and (usage.last_used or now()) >= now() - LOOK_BACK
        if is_recent or usage.is_pinned or (usage.created or 0) > now() - _NEW:
            names.add(name)
    return {name.casefold() for name in names}


DETECTOR = Detector("skill", version=1, report=report, spot=spot)
