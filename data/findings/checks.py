"""Reading what a job's runs saw and said. Sheets keep no words, so these come from the store."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..errors import LensError
from ..hermes.home import Profile
from ..hermes.messages import read_messages
from ..hermes.records import Message
from ..hermes.store import Store
from ..ledger.views import SessionRef
from .all_clear import Check

_LONGEST = 2_000  # bytes that are compared of a result
_SCRIPT_OUTPUT = b"## Script Output"


def read_checks(profile: Profile, refs: Sequence[SessionRef]) -> dict[SessionRef, Check]:
    """Those that the store still has. Indexing has already warned of one that cannot be read."""
    checks = {}
    with suppress(LensError), Store(profile.store) as store:
        for ref, rows in zip(refs, store.transcripts([ref.id for ref in refs]), strict=True):
            if check := _check(read_messages(rows, [])):
                checks[ref] = check
    return checks


def _check(messages: Iterable[Message]) -> Check | None:
    said, results = b"", []
    for message in messages:
        if message.role == "assistant":
            said = message.text
        elif message.role == "tool":
            results.append(_printed(message.text[:_LONGEST]))
        elif _SCRIPT_OUTPUT in message.text:  # Hermes puts it in the prompt, between fences
            _, _, fenced = message.text.partition(_SCRIPT_OUTPUT)[2].partition(b"```")
            results.append(_printed(fenced.partition(b"```")[0][:_LONGEST]))
    return Check(said.decode(errors="replace"), "\n".join(results), bool(results)) if said else None


def _printed(result: bytes) -> str:
    """A command's output without the JSON around it, or any other result as it is."""
    text = result.decode(errors="replace")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return str(json.loads(text)["output"])
    return text.replace("\\n", "\n")
