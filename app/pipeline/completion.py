"""One chat completion on its way: normalise, cache, compress, and count what that saved."""

import json
import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from ...data.clock import HOUR
from ...data.files import MB
from ...data.pipeline_savings import Savings, add_savings
from ...data.replay import vocabulary
from ...data.replay.counting import estimate
from .answers import whole_answer
from .cache import Cache, key_of
from .rewrite import Message, compress, normalise, texts

_log = logging.getLogger("hermes_lens.pipeline")
_counting = threading.Lock()


@dataclass(kw_only=True)
class Pipeline:
    """A client's options, and what it and its copies have saved."""

    cache: Literal["temperature-0", "always", "never"] = "temperature-0"
    cache_hours: float = 24
    cache_megabytes: float = 50
    compact_json: bool = True
    max_tool_chars: int | None = None
    savings: Savings = field(default=Savings(), init=False)

    def __post_init__(self) -> None:
        if self.cache not in ("temperature-0", "always", "never"):
            raise ValueError('cache must be "temperature-0", "always" or "never"')
        for name in ("cache_hours", "cache_megabytes", "max_tool_chars"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} must be above 0")


class Exchange:
    """No method raises: a step that fails is logged and skipped."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.cache = Cache(pipeline.cache_megabytes * MB, pipeline.cache_hours * HOUR)
        self.key: str | None = None  # set where the answer may be cached
        self.hit: bytes | None = None
        self.shorter: bytes | None = None  # the body to send in place of the caller's
        self.streamed = False
        self._saved = Savings()
        self._received = bytearray()

    def prepare(self, url: str, headers: Mapping[str, str], data: bytes, identified: bool) -> None:
        """`identified` is false where credentials are added later, out of the cache's sight."""
        pipeline = self.pipeline
        with self._guard():
            body = json.loads(data)
            original, self.streamed = body["messages"], bool(body.get("stream"))
            messages = normalise(original) if pipeline.compact_json else original
            body["messages"] = compress(messages, pipeline.max_tool_chars)
            steady = pipeline.cache == "temperature-0" and body.get("temperature") == 0
            if identified and (steady or pipeline.cache == "always"):
                with self._guard():
                    self._look_up(key_of(url, headers, body), body)
            if not self.hit and body["messages"] != original:
                changed = [
                    (a, b) for a, b in zip(original, body["messages"], strict=True) if a != b
                ]
                tokens = sum(_size(before) - _size(after) for before, after in changed)
                self.shorter = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
                self._saved = Savings(rewrite_tokens=tokens, estimated_tokens=_unmeasured(tokens))

    def answered(self) -> None:
        self._add(self._saved + Savings(requests=1))

    def collect(self, chunk: bytes) -> bool:
        """True once the answer is all there. The SDK reads no further than a stream's end mark."""
        self._received += chunk
        return not self.streamed or b"[DONE]" in self._received[-len(chunk) - 6 :]

    def keep(self) -> None:
        with self._guard():
            if self.key and whole_answer(bytes(self._received), self.streamed):
                ending = b"\n\n" if self.streamed else b""
                self.cache.put(self.key, bytes(self._received) + ending)

    def _look_up(self, key: str, body: dict[str, Any]) -> None:
        found = self.cache.get(key)
        parts = found and whole_answer(found, self.streamed)
        if not parts:
            self.key = key
            return
        billed = max((part.get("usage") or {}).get("total_tokens") or 0 for part in parts)
        # A stream need not report usage. Its prompt's text is then the least that it cost.
        tokens = billed or sum(map(_size, body["messages"]))
        unmeasured = 0 if billed else _unmeasured(tokens)
        self._saved = Savings(cache_hits=1, cache_tokens=tokens, estimated_tokens=unmeasured)
        self.hit = found

    def _add(self, savings: Savings) -> None:
        with _counting:
            self.pipeline.savings += savings
        try:
            add_savings(savings)
        except Exception as error:
            _log.warning("The totals for `hermes-lens health` were not saved: %s", error)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _log.warning("A step was skipped: %s: %s", type(error).__name__, error)
            self._add(Savings(faults=1))


def _size(message: Message) -> int:
    installed = vocabulary.location() if vocabulary.is_installed() else None
    return sum(_tokens(text, installed) for text in texts(message))


@lru_cache(512)  # a conversation sends the same results again and again
def _tokens(text: str, installed: Path | None) -> int:
    return (vocabulary.exact_counter(installed) if installed else estimate)(text.encode())


def _unmeasured(tokens: int) -> int:
    return 0 if vocabulary.is_installed() else tokens
