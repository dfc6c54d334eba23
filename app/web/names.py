"""What the page calls things. Every stored name passes through here."""

import re
from collections.abc import Hashable
from pathlib import PureWindowsPath

from ...data.display import one_line, shortened
from ...data.results.bill import INSTRUCTIONS, SKILLS, SKILLS_INDEX, SYSTEM_PROMPT, SessionRow
from ...data.results.findings import Finding, own_id

_LONGEST = 300
_FINE_TUNED = re.compile(r"^(ft:[^:]*):.*")  # the rest names its owner
_PRIVATE = ("session", "project", "job", "profile", "home", "skill", "file")
# A finding's own words name jobs, files and commands, so a redacted page tells only its kind.
_TOPICS = {
    "batch": "Tool calls that could be made together",
    "bloat": "Large tool results that are re-sent many times",
    "cache": "Prompts that miss the cache",
    "cron": "A cron job that costs more than it needs to",
    "dup": "Tool calls that repeat an earlier one",
    "failing": "A cron job that fails",
    "heartbeat": "A cron job that mostly has nothing to report",
    "mcp": "An MCP server that is never used",
    "model": "Work that a cheaper model could do",
    "prompt": "A large part of the system prompt",
    "review": "Background reviews that cost more than they bring",
    "runaway": "Turns that ran away",
    "skill": "Skills that cost more than they bring",
    "toolset": "Tools that are never used",
}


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
            name = _FINE_TUNED.sub(r"\1", name)
        return shortened(one_line(name), _LONGEST)

    def session(self, row: SessionRow) -> str:
        return self.of(row.name, "session", row.ref)

    def subject(self, name: str, category: str | None) -> str:
        ours = name in (INSTRUCTIONS.subject, SKILLS_INDEX.subject)
        kind = {SKILLS: "skill", SYSTEM_PROMPT: "file"}.get(category or "", "subject")
        return self.of(name, "subject" if ours else kind)

    def finding(self, finding: Finding, words: str) -> str:
        """`words` are its title, or its change."""
        if not self.redact:
            return one_line(words)
        topic = _TOPICS.get(finding.detector, "A further saving")
        return f"{topic} ({self.of('', 'job', finding.job)})" if finding.job else topic

    def id(self, id: str) -> str:
        """Among several homes, a finding's id ends with its home's name."""
        return own_id(id) if self.redact else id

    def sentence(self, text: str, instead: str = "") -> str:
        """For any sentence that may have a name in it."""
        return instead if self.redact else one_line(text)

    def sentences(self, texts: list[str]) -> list[str]:
        return [] if self.redact else list(map(one_line, texts))
