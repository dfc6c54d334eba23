"""Hermes's tools by what they do, and the answer that says nothing."""

import re
from enum import IntEnum

TERMINAL, READ_FILE, SKILL_MANAGE = "terminal", "read_file", "skill_manage"
SILENCE = "[SILENT]"  # the answer with which a scheduled run delivers nothing


class Effect(IntEnum):
    RUN = 0  # may change anything: a command, a delegate, a tool that we do not know
    READ = 1  # of one file, page or skill
    SEARCH = 2
    EDIT = 3  # of the files that it names
    NOTE = 4  # to the agent's own lists, or to a person
    STEER = 5  # a browser, a screen or a wait, where the same request again is another step


# For loops over every call: on Python 3.11, `Effect.READ` costs as much as three function calls.
RUN, READ, SEARCH, EDIT, NOTE, STEER = Effect

_EFFECTS = {
    name: effect
    for effect, names in {
        READ: "read_file skill_view web_extract vision_analyze",
        SEARCH: "search_files web_search session_search skills_list tool_search tool_describe",
        EDIT: "patch write_file skill_manage",
        NOTE: "todo todo_list memory clarify send_message",
        STEER: "computer_use process process_manage",
    }.items()
    for name in names.split()
}
_LOOKING = (
    "cat|head|tail|ls|wc|grep|rg|pwd|stat|tree|du|sort|cut|nl|sed -n|git (?:status|diff|log|show)"
)
_LOOKS = re.compile(
    rf"(?:cd \S+ && )?(?:{_LOOKING})\b[^|;&>`$\n]*(?:\| ?(?:{_LOOKING})\b[^|;&>`$\n]*)*"
)
LONGEST_COMMAND = 400  # that is looked into
_SILENT = re.compile(rb"\[SILENT\]|(?:SILENT|NO[_ ]REPLY)\s*$", re.I)
_SILENT_ENDING = b"\n" + SILENCE.encode()


def effect_of_tool(name: str) -> Effect:
    return _EFFECTS.get(name) or (STEER if name.startswith("browser_") else RUN)


def effect_of_command(command: str) -> Effect:
    if len(command) <= LONGEST_COMMAND and _LOOKS.fullmatch(command):
        return SEARCH
    return STEER if "sleep " in command else RUN


def says_nothing(answer: bytes) -> bool:
    return bool(_SILENT.match(answer)) or answer.endswith(_SILENT_ENDING)
