"""What a model may reply, and reading that out of whatever it wrote."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from ..display import one_line
from ..errors import LensError

REPLY_LIMIT = 100_000  # characters
_OPENINGS_TRIED = 50

T = TypeVar("T")
Sentence = Annotated[str, Meta(min_length=3, max_length=200)]
Paragraph = Annotated[str, Meta(min_length=3, max_length=1500)]


class Proposal(Struct):
    title: Sentence
    why: Paragraph
    steps: Paragraph
    risk: Paragraph
    evidence: Annotated[dict[str, float], Meta(min_length=1, max_length=12)]
    saving_tokens: Annotated[float, Meta(ge=0)] = 0
    settings: dict[str, bool | int | float | str | list[str]] = {}


class Score(Struct):
    number: int
    score: Annotated[float, Meta(ge=0, le=10)]


def object_with(key: str, reply: str) -> dict[str, Any]:
    """The reply's JSON object that has a list under `key`. Prose or a fence may surround it."""
    if not reply:
        raise LensError("The model's reply was empty.")
    if len(reply) > REPLY_LIMIT:
        raise LensError(f"The model's reply is longer than {REPLY_LIMIT:,} characters.")
    decoder = json.JSONDecoder(strict=False)
    # From the end: a model that thinks aloud gives its answer last.
    openings = [
        found.start() for found in re.finditer(r'\{\s*"(?:suggestions|rules|scores)"', reply)
    ]
    for start in reversed(openings[-_OPENINGS_TRIED:]):
        with suppress(ValueError, RecursionError):
            document: dict[str, Any] = decoder.raw_decode(reply, start)[0]
            if isinstance(document.get(key), list):
                return document
    opening = one_line(reply)[:80]
    raise LensError(f"The model's reply is not the JSON that was asked for. It began: {opening}")


def well_formed(entries: object, kind: type[T]) -> tuple[list[T], list[str]]:
    """The entries of a list that have the right shape, and what is wrong with each other one."""
    sound, faults = [], []
    for entry in entries if isinstance(entries, list) else ():
        try:
            # Through JSON again, which refuses NaN and halves of surrogate pairs.
            sound.append(msgspec.json.decode(json.dumps(entry), type=kind, strict=False))
        except (msgspec.DecodeError, RecursionError) as error:
            faults.append(str(error))
    return sound, faults
