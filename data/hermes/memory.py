"""`MEMORY.md` and `USER.md`: entries between lines that hold a lone `§`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import LensError
from ..files import MB, read_bytes
from .config import Config
from .home import Profile

FOLDER = "memories"
SIZE_LIMIT = 1 * MB
SEPARATOR = "\n§\n"
_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}
_SEPARATOR_LINE = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} \S", re.MULTILINE)


@dataclass(frozen=True)
class MemoryFile:
    profile: Profile
    name: str
    limit: int  # characters, separators included
    data: bytes
    entries: tuple[str, ...]
    drift: str | None  # how it departs from what Hermes's memory tool writes
    readable: bool = True

    @property
    def target(self) -> str:
        return f"{FOLDER}/{self.name}"

    @property
    def used(self) -> int:
        return len(join(self.entries))


def read_memory(profile: Profile, warnings: list[str]) -> list[MemoryFile]:
    """Those of the two files that exist."""
    config, files = Config.read(profile, warnings), []
    for name, (key, usual) in _LIMITS.items():
        limit = max(0, int(config.number(f"memory.{key}", usual))) or usual
        path = profile.path / FOLDER / name
        try:
            if (data := read_bytes(path, SIZE_LIMIT)) is not None:
                text = decode(data, path)
                entries = split(text)
                files.append(MemoryFile(profile, name, limit, data, entries, _drift(text, limit)))
        except LensError as error:
            files.append(MemoryFile(profile, name, limit, b"", (), str(error), readable=False))
    return files


def decode(data: bytes, path: Path) -> str:
    """With line ends as Hermes sees them."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise LensError(f"{path} is not UTF-8 text. Save it as UTF-8, which Hermes expects.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split(text: str) -> tuple[str, ...]:
    return tuple(entry for part in _SEPARATOR_LINE.split(text) if (entry := part.strip()))


def join(entries: Iterable[str]) -> str:
    return SEPARATOR.join(entries)


def _drift(text: str, limit: int) -> str | None:
    entries = split(text)
    refuses = "Hermes's memory tool refuses to edit the file"
    if (longest := max(map(len, entries), default=0)) > limit:
        return f"One entry has {longest:,} characters, over the limit of {limit:,}: {refuses}."
    if text.strip() != join(entries):
        return "Blank lines, spaces or empty entries surround a §: Hermes misreads the entries."
    if len(text.strip()) > limit:
        return f"It is over its limit of {limit:,} characters: Hermes can add nothing to it."
    if (
        len(entries) == 1
        and _HEADING.search(text)
        and len(list(filter(None, text.splitlines()))) > 2
    ):
        return (
            "It is Markdown with no § in it: Hermes takes it for one entry, and replaces it whole."
        )
    return None
