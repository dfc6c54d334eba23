"""Per-call usage from `agent.log` and its rotated files, read from where the last read stopped."""

import os
import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from .home import Profile
from .records import MeteredCall
from .values import EARLIEST, LATEST, read_name

LINE_LIMIT = 65_536
_REVIEW_OPENING = b"Review the conversation above"
_REVIEW_TURN_LIMIT = b"16"
# A review that has been silent this long was killed with its process.
_REVIEW_SILENCE = 600

_LINE = re.compile(
    rb"(?:\xef\xbb\xbf)?(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) INFO (?:\[([^\s\]]+)\] )?[\w.]+: "
    rb"(API call #|conversation turn: |Turn ended: |context compression done: )"
)
_CALL = re.compile(rb"(\d{1,9}): model=(\S*) provider=.{0,99}? in=(\d{1,9}) out=(\d{1,9}) ")
_CACHE_READ = re.compile(rb" cache=(\d{1,9})/")
_CACHE_WRITE = re.compile(rb" write=(\d{1,9})")
_SESSION = re.compile(rb"session=(\S+)")
_ENDED = re.compile(rb" api_calls=(\d{1,9})/(\d+)")


class OpenReview(Struct, array_like=True):
    calls: int
    heard_at: float


class LogCursor(Struct):
    """How far each file was read, and what was under way there."""

    # By a hash of the file's first line, which survives rotation.
    offsets: dict[str, int] = {}
    reviews: dict[str, OpenReview] = {}
    # After a compression the rest of the turn still carries the old session's tag.
    moved: dict[str, str] = {}


def log_files(profile: Profile) -> list[Path]:
    """Oldest first."""
    rotated = [p for p in profile.path.glob("logs/agent.log.*") if p.suffix[1:].isdecimal()]
    rotated.sort(key=lambda path: -int(path.suffix[1:]))
    paths = (*rotated, profile.path / "logs" / "agent.log")
    return list(filter(os.path.isfile, paths))  # unlike Path's, it does not fail in a closed folder


def read_new_calls(profile: Profile, cursor: LogCursor, warnings: list[str]) -> list[MeteredCall]:
    """The calls logged since `cursor`, which is moved past them."""
    calls, offsets = list[MeteredCall](), {}
    for path in log_files(profile):
        try:
            with path.open("rb") as file:
                identity = str(zlib.crc32(file.readline(LINE_LIMIT)))
                offset = file.seek(cursor.offsets.get(identity, 0))
                while line := file.readline(LINE_LIMIT):
                    if not line.endswith(b"\n") and len(line) < LINE_LIMIT:
                        break  # Hermes is still writing it
                    offset += len(line)
                    if head := _LINE.match(line):
                        calls.extend(_follow(head, line[head.end() :], cursor))
            offsets[identity] = offset
        except OSError as error:
            warnings.append(f"Cannot read {path}: {error.strerror}. Its calls are estimated.")
    cursor.offsets = offsets
    return calls


def _follow(head: re.Match[bytes], text: bytes, cursor: LogCursor) -> Iterator[MeteredCall]:
    try:
        at = datetime.fromisoformat(head[1].decode()).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return
    tag, event = read_name(head[2]), head[3]
    if not tag or not EARLIEST <= at <= LATEST:
        return
    if event == b"API call #":
        if call := _CALL.match(text):
            # A user's turn can interleave with a review; each numbers its own calls.
            review = cursor.reviews.get(tag)
            in_review = review is not None and int(call[1]) == review.calls + 1
            if in_review:
                cursor.reviews[tag] = OpenReview(int(call[1]), at)
            yield _metered(tag if in_review else cursor.moved.get(tag, tag), at, call, in_review)
    else:
        _note_turn(event, text, tag, at, cursor)


def _note_turn(event: bytes, text: bytes, tag: str, at: float, cursor: LogCursor) -> None:
    """Note a review that begins or ends, and the session that the tag now stands for."""
    if event == b"Turn ended: ":
        ended = _ENDED.search(text)
        if b" origin=background_review" in text or (ended and ended[2] == _REVIEW_TURN_LIMIT):
            cursor.reviews.pop(tag, None)
    elif event == b"conversation turn: " and _opens_review(text):
        cursor.reviews[tag] = OpenReview(0, at)
    elif named := _SESSION.match(text):
        review = cursor.reviews.get(tag)
        if review and at - review.heard_at > _REVIEW_SILENCE:
            del cursor.reviews[tag]
        cursor.moved.pop(tag, None)
        if (session := read_name(named[1])) not in (tag, "none"):
            cursor.moved[tag] = session


def _opens_review(turn: bytes) -> bool:
    quoted_message = turn.partition(b" msg=")[2]
    return quoted_message[1:].startswith(_REVIEW_OPENING)


def _metered(session: str, at: float, call: re.Match[bytes], review: bool) -> MeteredCall:
    read, write = _CACHE_READ.search(call.string), _CACHE_WRITE.search(call.string)
    prompt = int(call[3])
    cache_read = min(prompt, int(read[1])) if read else 0
    cache_write = min(prompt - cache_read, int(write[1])) if write else None
    model = read_name(call[2])
    return MeteredCall(session, at, model, prompt, cache_read, cache_write, int(call[4]), review)
