"""One question to the user's model, through their `hermes` command and within a budget."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import LensError
from ..hermes.command import Finished, HermesTimedOut, run_hermes
from ..hermes.home import Profile
from ..hermes.storage import billed_tokens
from ..hermes.version import release_of

SECONDS = 180.0
# Hermes's own system prompt, without tools or rules, is 330 to 620 tokens on the releases.
OVERHEAD = 1500
TITLE = 2500  # two tries at a session's title, from the opening of our question
LEAST_REPLY, MOST_REPLY = 500, 4000
# Low enough for a tokenizer that spells out each digit.
_BYTES_A_TOKEN = 2

SOURCE = "tool"  # Hermes's source for other programs' sessions, which its lists hide
_WORDS = ("chat", "-Q", "--max-turns", "1", "--ignore-rules", "--source", SOURCE)
# An empty list would mean the default tools. A name that Hermes does not know means none.
_NO_TOOLS = ("-t", "hermes-lens-no-tools")
_NOTICE = re.compile(r"^(?:Warning: Unknown toolsets|⚠).*$", re.MULTILINE)
_RETRIED = "Reached maximum iterations"
_SESSION = re.compile(r"^session_id: (\S+)", re.MULTILINE)


def prompt_tokens(question: str) -> int:
    """The most that a question is billed, Hermes's own prompt included."""
    return OVERHEAD + round(len(question.encode()) / _BYTES_A_TOKEN)


def worst_case(question: str, reply: int) -> int:
    """After a tool call or a cut-off reply Hermes asks for a summary, twice, resending both."""
    return 3 * prompt_tokens(question) + 5 * reply


def least_budget(question: str) -> int:
    """For the question at its worst, or for it to go well and the scoring to go worst."""
    scoring = worst_case("", LEAST_REPLY) + 3 * LEAST_REPLY
    return max(worst_case(question, LEAST_REPLY), prompt_tokens(question) + LEAST_REPLY + scoring)


@dataclass
class Asker:
    profile: Profile
    budget: int
    seconds: float = SECONDS
    tokens: int = 0  # spent so far
    estimated: bool = False  # Hermes did not count all of them, so the worst is assumed
    sessions: list[str] = field(default_factory=list)

    def ask(self, question: str) -> str:
        """The model's reply, which is kept short enough for the worst case to fit the budget."""
        title = TITLE * release_of(self.profile).titles_queries
        room = self.budget - self.tokens - title
        reply = min(MOST_REPLY, (room - worst_case(question, 0)) // 5)
        if reply < LEAST_REPLY:
            raise LensError(
                f"A call could pass meta_budget_tokens ({self.budget:,}), so it was not made."
            )
        try:
            done = self._run(question, reply)
        except HermesTimedOut:
            self._charge(None, worst_case(question, reply), title)
            raise
        if session := _SESSION.search(done.stderr):
            self.sessions.append(session[1])
            billed = None if _RETRIED in done.stdout else self._billed(session[1])
            self._charge(billed, worst_case(question, reply), title)
        elif not done.status:  # else Hermes gave up before it called the model
            self._charge(None, worst_case(question, reply), title)
        if done.status:
            cause = Finished(done.status, _NOTICE.sub("", done.stdout), done.stderr).complaint
            raise LensError(f"Hermes could not get a reply: {cause}")
        return _NOTICE.sub("", done.stdout).strip()

    def _charge(self, billed: int | None, worst: int, title: int) -> None:
        self.tokens += title + (worst if billed is None else billed)
        self.estimated |= billed is None or title > 0

    def _run(self, question: str, reply: int) -> Finished:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            (prefill := Path(empty, "prefill.json")).write_text("[]")
            environment = {
                "HERMES_MAX_TOKENS": str(reply),
                # Each of these would add the user's own text: plugins, a personality, a prefill.
                "HERMES_SAFE_MODE": "1",
                "HERMES_EPHEMERAL_SYSTEM_PROMPT": "Reply with one JSON object.",
                "HERMES_PREFILL_MESSAGES_FILE": str(prefill),
                "HERMES_KANBAN_TASK": "",  # it would bring tools back
            }
            return run_hermes(
                self.profile,
                [*_WORDS, *_NO_TOOLS, "-q", question],
                seconds=self.seconds,
                cwd=Path(empty),
                environment=environment,
                check=False,
            )

    def _billed(self, session: str) -> int | None:
        with suppress(LensError):
            return billed_tokens(self.profile, session) or None
        return None
