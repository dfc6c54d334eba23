"""What becomes of one message under the settings that resize it."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from ..hermes.tool_calls import READ_FILE
from ..hermes.version import Release
from .conversation import Conversation, Said
from .policies import Kept
from .setting import Setting

# A longer result of any tool but `read_file` goes to a file, and leaves a preview.
_LONGEST_RESULT, _PREVIEW = 100_000, 1900
_CHARS_A_TOKEN = 3.6  # in Hermes's notes of a cut
_ENVELOPE = 100  # the JSON around a result, which no limit cuts


class Limits:
    def __init__(
        self, release: Release, settings: Sequence[Setting], today: Mapping[str, Any]
    ) -> None:
        self._release, self.settings = release, settings
        self._all = [(setting, today.get(setting.key)) for setting in settings]
        self._by_tool: dict[str, list[tuple[Setting, Any]]] = {}
        self._added: WeakKeyDictionary[Conversation, list[list[Said]]] = WeakKeyDictionary()

    def added(self, conversation: Conversation) -> list[list[Said]]:
        """Each step's new messages. They are kept, as a conversation is rerun many times."""
        if conversation not in self._added:
            self._added[conversation] = [
                [self._resized(said) if said.tool or said.skill else said for said in step.added]
                for step in conversation.steps
            ]
        return self._added[conversation]

    def _resized(self, said: Said) -> Said:
        limits = self._by_tool.get(said.tool)
        if limits is None:
            limits = [(s, was) for s, was in self._all if fnmatchcase(said.tool, s.tool)]
            self._by_tool[said.tool] = limits
        if not limits:
            return said
        shown = said.extent.shown if said.extent else said.chars
        kept = Kept(self._release, shown)
        for setting, was in limits:
            setting.resize(said, kept, was)
        if kept.chars == shown:
            return said
        share = (kept.chars + _ENVELOPE) / (shown + _ENVELOPE) if kept.chars else 0
        if said.tool != READ_FILE and said.chars * share > _LONGEST_RESULT:
            share = _PREVIEW / said.chars
        tokens = said.tokens * share + kept.note / _CHARS_A_TOKEN
        return replace(said, tokens=tokens, chars=said.chars * share + kept.note)
