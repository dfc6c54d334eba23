"""Setting keys in YAML text while every other line stays as it was written."""

import difflib
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import LensError
from ..files import VALUE_FAULTS, parse_fault

Key = tuple[str, ...]
Edits = Sequence[tuple[Key, Any]]  # None removes the key


def parse(text: str, path: Path) -> dict[Any, Any]:
    """The values as Hermes's parser reads them."""
    import yaml

    try:
        values = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, *VALUE_FAULTS) as error:
        raise LensError(
            f"{path} is not valid YAML, so it cannot be edited: {parse_fault(error)}"
        ) from error
    if not isinstance(values, dict | None):
        raise LensError(f"{path} does not hold `key: value` lines, so it cannot be edited.")
    return values or {}


def value_at(values: Any, key: Key) -> Any:
    for name in key:
        values = values.get(name) if isinstance(values, dict) else None
    return values


def set_keys(text: str, edits: Edits, path: Path) -> str:
    """Only a text that reads back as exactly the wanted values is returned."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    wanted = parse(text, path)
    for key, value in edits:
        wanted = _with(wanted, key, value, path)
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100_000

    def lines(document: Any) -> list[str]:
        stream = io.StringIO()
        yaml.dump(document, stream)
        return stream.getvalue().splitlines(keepends=True)

    try:
        document, dash = yaml.load(text), load_yaml_guess_indent(text)[2] or 0
    except (YAMLError, *VALUE_FAULTS) as error:
        raise LensError(f"{path} cannot be edited: {parse_fault(error)}") from error
    step = next((n for line in text.splitlines() if (n := _indent(line))), 2)
    yaml.indent(mapping=step, sequence=dash + 2, offset=dash)
    old = lines(document) if document else []
    comments = _ended(text) if document is None else ""
    document = {} if document is None else document
    for key, value in edits:
        _set(document, key, _quoted(value))
    new = lines(document)
    spliced = _splice((text.removesuffix("\n") + "\n").splitlines(keepends=True), old, new)
    for candidate in (spliced if old else None, comments + "".join(new)):
        with suppress(LensError):
            if candidate is not None and parse(candidate, path) == wanted:
                return candidate
    raise LensError(f"{path} cannot be edited without changing other values. Edit it by hand.")


def _indent(line: str) -> int:
    return 0 if line.lstrip()[:1] in ("", "#", "-") else len(line) - len(line.lstrip(" "))


def _with(values: Any, key: Key, value: Any, path: Path) -> Any:
    """A copy along `key` alone, so that a change that leaks through an alias is noticed."""
    if not key:
        return value
    if not isinstance(values, dict | None):
        raise LensError(f"{path} has a plain value where the block of `{key[0]}` belongs.")
    if value is None and key[0] not in (values or {}):
        return values
    copy = dict(values or {})
    copy[key[0]] = _with(copy.get(key[0]), key[1:], value, path)
    if value is None and len(key) == 1:
        del copy[key[0]]
    return copy


def _set(block: Any, key: Key, value: Any) -> None:
    for name in key[:-1]:
        if block.get(name) is None:
            if value is None:
                return
            block[name] = {}
        block = block[name]
    if value is None:
        block.pop(key[-1], None)
    elif value and isinstance(value, list) and isinstance(old := block.get(key[-1]), list) and old:
        _refill(old, value)
    else:
        block[key[-1]] = value


def _refill(items: list[Any], wanted: list[Any]) -> None:
    """In place, so that the list keeps its style, and each item that stays its comment."""
    for kind, a, a_end, b, b_end in reversed(
        _opcodes(list(map(str, items)), list(map(str, wanted)))
    ):
        if kind != "equal":
            for index in reversed(range(a, a_end)):
                del items[index]
            for item in reversed(wanted[b:b_end]):
                items.insert(a, item)


def _quoted(value: Any) -> Any:
    """Hermes reads a bare `off` as false and `1:30` as 90, where ruamel sees text."""
    import yaml
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, list | tuple):
        return list(map(_quoted, value))
    if isinstance(value, dict):
        return {name: _quoted(item) for name, item in value.items()}
    if isinstance(value, str) and yaml.safe_dump(value).startswith(("'", '"')):
        return DoubleQuotedScalarString(value)
    return value


def _splice(written: list[str], old: list[str], new: list[str]) -> str | None:
    """Carry the difference between two dumps over to the text as its author wrote it."""
    place = {}
    for _, a, a_end, b, b_end in _opcodes(old, written):
        place[a_end] = b_end
        place.setdefault(a, b)
        if a_end - a == b_end - b:
            place |= dict(zip(range(a, a_end), range(b, b_end), strict=True))
    result = list(written)
    for kind, a, a_end, b, b_end in reversed(_opcodes(old, new)):
        if kind != "equal":
            if a not in place or a_end not in place:
                return None
            start, end, added = place[a], place[a_end], new[b:b_end]
            # ruamel ties a comment to the value above it, though it mostly heads what follows.
            while start == end > 0 and _is_remark(result[start - 1]) and _is_inner(added[0]):
                start = end = start - 1
            remarks = [line for line in result[start:end] if _is_remark(line) and line not in added]
            result[start:end] = added + remarks
    return "".join(result)


def _is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _is_inner(line: str) -> bool:
    return line.startswith((" ", "-"))


def _opcodes(a: list[str], b: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return difflib.SequenceMatcher(None, a, b, autojunk=False).get_opcodes()


def _ended(text: str) -> str:
    return f"{text}\n" if text and not text.endswith("\n") else text
