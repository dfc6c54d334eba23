"""The parts of a system prompt, and the skill text that Hermes puts into user messages."""

import re
from typing import Literal, NamedTuple

from .records import UNKNOWN, ToolCall
from .values import read_name

Kind = Literal["instructions", "context file", "skills index", "memory", "skill", "typed"]
MEMORY_FILE, USER_FILE = "MEMORY.md", "USER.md"
# How the top-level headings of Hermes's own instructions begin.
OWN_HEADINGS = (
    *("# Computer Use", "# Execution discipline", "# Finishing the job", "# Google model"),
    *("# Kanban", "# Nous Subscription", "# Parallel tool", "# Project Context", "# Tool-use"),
)

_RULE = "═".encode()
# Every pattern opens with a literal and has no nested repeat, so hostile text stays linear.
_MEMORY = re.compile(b"\n(?:%s){20,99}\n(MEMORY|USER PROFILE) " % _RULE)
_CONTEXT_FILE = re.compile(
    rb"\n## ((?:[\w./-]{0,200}/)?"
    rb"(?:(?i:agents|claude|\.?hermes)(?:\.override)?\.md|\.cursorrules|[\w-]{1,99}\.mdc))\n"
)
_OWN_GUIDE = re.compile(rb"\n# Hermes Agent\W{1,9}(?:Development|Contributor)", re.I)
_IN_SOURCE = re.compile(
    rb"Current working directory: [^\n]{0,300}[/\\]\.?hermes[/\\]hermes-agent\s"
)
_FOOTER = re.compile(rb"\n\n(?:Active Hermes profile|Conversation started):")
_INDEX_END = re.compile(rb"</available_skills>(?:\n\nOnly proceed[^\n]*)?")
_INDEX_LINE = re.compile(rb"\n    - ([^:\n]{1,200})[^\n]*")
_SKILL = re.compile(
    rb'\[(?:IMPORTANT|SYSTEM): The (?:user has invoked the )?"([^"\n]{1,200})" (?:stacked )?skill'
)
_INSTRUCTIONS = (b"The user has provided the following instruction", b"\nUser instruction: ")
_SWITCH = re.compile(rb"\[Note: model was just switched from (\S{1,200}) to (\S{1,200}?)\.?\s")


class PromptPart(NamedTuple):
    kind: Kind
    name: str
    text: bytes


def system_parts(prompt: bytes) -> list[PromptPart]:
    """In order; their texts join to the prompt. Versions order the sections differently."""
    marks: list[tuple[int, Kind, str]] = [(0, "instructions", "")]
    tag = prompt.find(b"<available_skills>")
    if tag >= 0 and (end := _INDEX_END.search(prompt, tag)):
        heading = prompt.rfind(b"## Skills", 0, tag)
        marks += [(heading if heading >= 0 else tag, "skills index", "")]
        marks += [(end.end(), "instructions", "")]
    context = prompt.find(b"# Project Context")
    if context >= 0:
        for file in _CONTEXT_FILE.finditer(prompt, context):
            marks.append((file.start(), "context file", file[1].decode()))
    for block in _MEMORY.finditer(b"\n" + prompt):
        marks.append((block.start(), "memory", MEMORY_FILE if block[1] == b"MEMORY" else USER_FILE))
    marks += [(footer.start(), "instructions", "") for footer in _FOOTER.finditer(prompt)]
    return _cut(prompt, sorted(marks, key=lambda mark: mark[0]))


def indexed_skills(prompt: bytes) -> tuple[dict[str, int], int]:
    """The bytes of each skill's line in the index, and of the whole section."""
    index = b"".join(part.text for part in system_parts(prompt) if part.kind == "skills index")
    return {read_name(line[1]): len(line[0]) for line in _INDEX_LINE.finditer(index)}, len(index)


def is_hermes_guide(prompt: bytes, file: str) -> bool:
    """Whether that context file is the one that Hermes's source tree has for its contributors."""
    texts = [part.text for part in system_parts(prompt) if part[:2] == ("context file", file)]
    return bool(texts) and bool(_OWN_GUIDE.search(texts[0][:600]) or _IN_SOURCE.search(prompt))


def reviewable(prompt: bytes) -> tuple[bool, bool]:
    """Whether memory and skills could be reviewed. Hermes explains only the tools it offers."""
    if b"\n" not in prompt:  # not stored, or not one that Hermes composed
        return True, True
    return b"persistent memory" in prompt or _RULE in prompt, b"skill_manage" in prompt


def loads_skills(text: bytes) -> bool:
    return _SKILL.search(text) is not None


def user_parts(text: bytes) -> list[PromptPart]:
    """Skills loaded by slash command, cron or channel, apart from what the user typed."""
    marks: list[tuple[int, Kind, str]] = [(0, "typed", "")]
    marks += [(skill.start(), "skill", read_name(skill[1])) for skill in _SKILL.finditer(text)]
    if found := [at for words in _INSTRUCTIONS if (at := text.find(words, marks[-1][0])) > 0]:
        marks.append((min(found), "typed", ""))
    return _cut(text, marks)


def skill_loaded_by(call: ToolCall) -> str | None:
    if call.name != "skill_view":
        return None
    return read_name(call.arguments.get("name")).rpartition("/")[2] or UNKNOWN


def model_switch(text: bytes) -> tuple[str, str] | None:
    """The old and the new model, where a user message opens with Hermes's note of a switch."""
    note = _SWITCH.match(text)
    return (read_name(note[1]), read_name(note[2])) if note else None


def _cut(text: bytes, marks: list[tuple[int, Kind, str]]) -> list[PromptPart]:
    ends = [start for start, _, _ in marks[1:]] + [len(text)]
    return [
        PromptPart(kind, name, text[start:end])
        for (start, kind, name), end in zip(marks, ends, strict=True)
        if end > start
    ]
