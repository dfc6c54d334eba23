"""What the page calls things. Every stored name passes through here."""

from collections.abc import Hashable
from pathlib import PureWindowsPath

from ...data.display import one_line, shortened
from ...data.results.bill import INSTRUCTIONS, SKILLS, SKILLS_INDEX, SYSTEM_PROMPT, SessionRow

_LONGEST = 90
_PRIVATE = ("session", "project", "job", "profile", "skill", "file")


class Names:
    """Redacted, a private name becomes `project 2`, with the same number wherever it stands."""

    def __init__(self, redact: bool) -> None:
        self.redact = redact
        self._numbers: dict[str, dict[Hashable, int]] = {kind: {} for kind in _PRIVATE}

    def of(self, name: str, kind: str, key: Hashable = None) -> str:
        if self.redact and kind in _PRIVATE and name != f"no {kind}":
            numbers = self._numbers[kind]
            return f"{kind} {numbers.setdefault(key or name, len(numbers) + 1)}"
        if self.redact and kind == "model":  # a local model may be named by its path
            name = PureWindowsPath(name).name or name
        return shortened(one_line(name), _LONGEST)

    def session(self, row: SessionRow) -> str:
        return self.of(row.name, "session", row.ref)

    def subject(self, name: str, category: str | None) -> str:
        ours = name in (INSTRUCTIONS.subject, SKILLS_INDEX.subject)
        kind = {SKILLS: "skill", SYSTEM_PROMPT: "file"}.get(category or "", "subject")
        return self.of(name, "subject" if ours else kind)
