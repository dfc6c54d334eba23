"""Bounded reads and atomic writes of small files."""

import json
import os
import re
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .errors import LensError

T = TypeVar("T")

MB = 1_000_000
YAML_LIMIT = 1 * MB
JSON_LIMIT = 20 * MB

# PyYAML lets these through for a value that does not fit its tag, such as `!!bool x`.
VALUE_FAULTS = (ValueError, KeyError, IndexError, AttributeError)
# A parser's own quotations are one character, or a name such as '<block end>'.
_QUOTATION = re.compile(r"""(?s)('(?:\\?.|<[a-z ]+>)')|\s*b?["'].*""")


def read_bytes(path: Path, limit: int) -> bytes | None:
    """The file's content, or None where there is no such file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise LensError(f"{path} is not a regular file.")
        if status.st_size > limit:
            raise LensError(f"{path} is larger than the limit of {limit / MB:g} MB.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise LensError(f"Cannot read {path}: {error.strerror}.") from error


def read_json(path: Path, limit: int = JSON_LIMIT) -> Any:
    """The parsed file, or None where it is missing or blank."""
    # Hermes tolerates raw control characters in strings, hence strict=False.
    return _parse(path, limit, "JSON", lambda data: json.loads(data, strict=False), ValueError)


def read_record(path: Path, kind: type[T]) -> T | None:
    """A JSON file of our own, as the struct that `write_record` was given."""
    import msgspec

    try:
        document = read_json(path)
        return None if document is None else msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        raise LensError(f"{path} is damaged, or from a newer hermes-lens: {error}.") from error


def write_record(path: Path, record: object) -> None:
    import msgspec

    write_atomic(path, json.dumps(msgspec.to_builtins(record), indent=1).encode())


def read_yaml(path: Path) -> Any:
    """The file as Hermes parses it (`off` is false), or None where it is missing or blank."""
    if not path.exists():
        return None
    import yaml

    return _parse(path, YAML_LIMIT, "YAML", yaml.safe_load, yaml.YAMLError)


def _parse(
    path: Path, limit: int, language: str, parse: Callable[[bytes], Any], fault: type[Exception]
) -> Any:
    data = read_bytes(path, limit)
    if not data or not data.strip():
        return None
    try:
        return parse(data)
    except RecursionError:
        raise LensError(f"{path} is nested too deeply to read.") from None
    except (fault, *VALUE_FAULTS) as error:
        raise LensError(f"{path} is not valid {language}: {parse_fault(error)}") from error


def parse_fault(error: Exception) -> str:
    """What a parser stumbled on, and where, without the text that it quotes from the file."""
    problem, mark = getattr(error, "problem", None), getattr(error, "problem_mark", None)
    if problem and mark:
        what = _QUOTATION.sub(lambda found: found[1] or "", problem)[:200]
        return f"{what}, at line {mark.line + 1}, column {mark.column + 1}."
    if isinstance(error, VALUE_FAULTS) and not isinstance(
        error, json.JSONDecodeError | UnicodeError
    ):
        return "a value is not of the kind that its tag or its form says."
    return " ".join(str(error).split())[:200].rstrip(".") + "."


def write_atomic(path: Path, data: bytes) -> None:
    """Replace a file in one step. It keeps its mode and owner; a new one is owner-only."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".lens-tmp")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            old, new = path.stat(), draft.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(draft, old.st_uid, old.st_gid)  # never reached on Windows
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)  # a failed write names no file, and others name the draft
        raise
    finally:
        draft.unlink(missing_ok=True)
