"""One question to the user's model, through their `hermes` command and within a budget."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import LensError
from ..hermes.command import Finished, HermesTimedOut, run_hermes
from ..hermes.config import Config
from ..hermes.handover import GATEWAY_SCHEMA, command_hands_over, newest_schema
from ..hermes.home import Profile
from ..hermes.storage import billed_tokens, reading
from ..hermes.version import release_of
from .launch import UNKNOWN_TOOLSET, Launch, in_process, through_gateway

SECONDS = 180.0
# Hermes's own system prompt, without tools or rules, is 330 to 620 tokens on the releases.
OVERHEAD = 1500
TITLE = 2500  # two tries at a session's title, from the opening of our question
LEAST_REPLY, MOST_REPLY = 500, 4000
# Low enough for a tokenizer that spells out each digit.
_BYTES_A_TOKEN = 2

_CAPPING_SCHEMAS = range(14, 27)  # the others ignore HERMES_MAX_TOKENS

# The warning comes in the user's language, or as its bare key where the translations are missing.
_NOTICE = re.compile(rf"(?m)^(?:⚠|cli\.startup\.unknown_toolsets|.*{UNKNOWN_TOOLSET}).*$")
_RETRIED = "Reached maximum iterations"
_REFUSED_FLAG = re.compile(r"invalid_params|does not support|unrecognized arguments")


def caps_replies(profile: Profile) -> bool:
    return release_of(profile).schema in _CAPPING_SCHEMAS


def prompt_tokens(question: str) -> int:
    """The most that a question is billed, Hermes's own prompt included."""
    return OVERHEAD + _most_tokens(question)


def _most_tokens(text: str) -> int:
    return round(len(text.encode()) / _BYTES_A_TOKEN)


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
        title = TITLE if release_of(self.profile).titles_queries else 0
        room = self.budget - self.tokens - title
        reply = min(MOST_REPLY, (room - worst_case(question, 0)) // 5)
        if reply < LEAST_REPLY:
            raise LensError(
                f"A call could pass meta_budget_tokens ({self.budget:,}), so it was not made."
            )
        try:
            done = self._run(question, reply)
        except HermesTimedOut as late:
            if late.session:
                self.sessions.append(late.session)
            self._charge(None, worst_case(question, reply), title)
            raise
        if not caps_replies(self.profile):
            reply = max(reply, _most_tokens(done.stdout))
        if done.session:
            self.sessions.append(done.session)
            is_counted = done.saw_the_end and _RETRIED not in done.stdout
            billed = self._billed(done.session) if is_counted else None
            self._charge(billed, worst_case(question, reply), title)
        elif not done.status:  # else Hermes gave up before it called the model
            self._charge(None, worst_case(question, reply), title)
        if done.status and not done.crashed_after_the_end:  # that reply is whole, and paid for
            cause = replace(done, stdout=_NOTICE.sub("", done.stdout)).safe_complaint(self.profile)
            raise LensError(f"Hermes could not get a reply: {cause}")
        return _NOTICE.sub("", done.stdout).strip()

    def _charge(self, billed: int | None, worst: int, title: int) -> None:
        self.tokens += title + (worst if billed is None else billed)
        self.estimated |= billed is None or title > 0

    def _run(self, question: str, reply: int) -> Finished:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            (prefill := Path(empty, "prefill.json")).write_text("[]")
            if newest_schema(self.profile) < GATEWAY_SCHEMA:
                done = self._start(in_process(reply, prefill), question, Path(empty))
                if _was_taken(done) or not command_hands_over(self.profile):
                    return done
            for launch in through_gateway(Config.read(self.profile, []), prefill):
                done = self._start(launch, question, Path(empty))
                if _was_taken(done) or not _REFUSED_FLAG.search(done.stderr):
                    break
            return done

    def _start(self, launch: Launch, question: str, folder: Path) -> Finished:
        return run_hermes(
            self.profile,
            launch.words(question),
            seconds=self.seconds,
            cwd=folder,
            environment=launch.environment,
            check=False,
            handed_over=launch.handed_over,
        )

    def _billed(self, session: str) -> int | None:
        """None where Hermes had to ask again, because it does not count all of those calls."""
        prompts = "SELECT count(*) FROM messages WHERE session_id = ? AND role IN ('user', 'tool')"
        with suppress(LensError):
            with reading(self.profile) as db:
                asked_again = db.execute(prompts, [session]).fetchone()[0] > 1
            if not asked_again:
                return billed_tokens(self.profile, session) or None
        return None


def _was_taken(done: Finished) -> bool:
    """Without a session nothing was sent, so another try costs nothing."""
    return not done.status or done.session is not None
