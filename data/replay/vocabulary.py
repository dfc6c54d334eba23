"""tiktoken's `o200k_base`, kept among our own files and fetched only when the user asks."""

import hashlib
from binascii import a2b_base64
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .. import paths
from ..errors import LensError
from ..files import MB, read_bytes, write_atomic

URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_LIMIT = 10 * MB
# The encoding's rule for cutting text into words. tiktoken gives it out only with a download.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_WORD = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# It leaves the last space of an indent to the next word, which costs a third of the time.
_LOOK_AHEAD = r"|\s+(?!\S)"
# tiktoken slows down, and at last panics, on a long run of one character.
_PIECE = 4096


def location() -> Path:
    return paths.data_dir() / "o200k_base.tiktoken"


def is_installed() -> bool:
    return location().is_file()


def fault() -> str | None:
    """What is wrong with the installed file, if anything."""
    return _fault(location(), location().stat().st_mtime_ns)


@cache
def _fault(path: Path, changed_at: int) -> str | None:
    try:
        _checked(read_bytes(path, _LIMIT) or b"", path)
    except LensError as error:
        return str(error)
    return None


def install(source: Path | None) -> Path:
    """Copy the vocabulary from a file, or download it."""
    data = read_bytes(source, _LIMIT) if source else _download()
    if data is None:
        raise LensError(f"{source} does not exist.")
    write_atomic(location(), _checked(data, source or URL))
    return location()


@cache
def exact_counter(path: Path, for_samples: bool = False) -> Callable[[bytes], int]:
    """`for_samples` is quicker, and off by less than a sample is: 0.3% on most text and code."""
    import tiktoken

    encode = tiktoken.Encoding(
        "o200k_base",
        pat_str=word_rule(for_samples),
        mergeable_ranks=read_ranks(path),
        special_tokens={},
    ).encode_ordinary

    def count(data: bytes) -> int:
        return sum(len(encode(piece)) for piece in pieces(data))

    return count


def word_rule(for_samples: bool) -> str:
    return _WORD.replace(_LOOK_AHEAD, "") if for_samples else _WORD


def read_ranks(path: Path) -> dict[bytes, int]:
    words = _checked(read_bytes(path, _LIMIT) or b"", path).split()
    # The file that has this hash lists the ranks in order.
    return dict(zip(map(a2b_base64, words[::2]), range(len(words) // 2), strict=True))


def pieces(data: bytes) -> list[str]:
    text = data.decode(errors="ignore")
    return [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]


def _checked(data: bytes, origin: object) -> bytes:
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")  # as Windows saves it
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise LensError(f"{origin} is not the o200k_base vocabulary: its SHA-256 differs.")
    return data


def _download() -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(URL, timeout=60) as response:
            return bytes(response.read(_LIMIT))
    except (OSError, HTTPException) as error:
        raise LensError(
            f"Cannot download {URL}: {error}. Fetch it elsewhere and pass it with --from FILE."
        ) from error
