"""The diff of an edit of `config.yaml`, with every value and comment hidden but the edited ones.

Any other text may be a secret, also on a line that changed. So nothing is searched for and
struck out: the lines are hidden whole, and the parser says which parts may come back.
"""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import Any

from ..masking import HIDDEN, masked, masked_address
from .yaml_edit import Key

_CONTEXT = 2  # lines
_SETTING = re.compile(r"[a-z_]{1,40}")  # how Hermes spells its own keys
_SYNTAX = re.compile(r"[\s:,\[\]{}?-]*")

Shown = tuple[int, int, str]  # from, to, and what stands there


def yaml_diff(old: str, new: str, keys: Collection[Key]) -> Iterator[str]:
    """The hunks of a unified diff. Both texts are valid YAML."""
    before, after = _skeleton(old, keys), _skeleton(new, keys)
    matcher = difflib.SequenceMatcher(None, _lines(old), _lines(new), autojunk=False)
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        (_, a, _, b, _), (_, _, a_end, _, b_end) = hunk[0], hunk[-1]
        yield f"@@ -{a + 1},{a_end - a} +{b + 1},{b_end - b} @@"
        for kind, a, a_end, b, b_end in hunk:
            if kind == "equal":
                yield from (f" {line}" for line in after[b:b_end])
            else:
                yield from (f"-{line}" for line in before[a:a_end])
                yield from (f"+{line}" for line in after[b:b_end])


def shown_value(name: str, text: str) -> str:
    """The value of a setting or of a job's field, as far as it may be shown."""
    if name.endswith("url"):
        return masked_address(text)
    return masked(f"{name}: {text}").removeprefix(f"{name}: ")


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _skeleton(text: str, keys: Collection[Key]) -> list[str]:
    """As many lines as `text` has."""
    import yaml

    parts, done = [], 0
    for start, end, shown in sorted(_scalars(yaml.compose(text), text, (), keys, set())):
        parts += [_between(text[done:start]), shown]
        done = end
    return _lines("".join(parts) + _between(text[done:]))


def _scalars(
    node: Any, text: str, at: Key, keys: Collection[Key], seen: set[int]
) -> Iterator[Shown]:
    if node is None or id(node) in seen:  # an alias is its anchor's node
        return
    seen.add(id(node))
    if node.id == "scalar":
        yield _scalar(node, text, at[-1] if _is_edited(at, keys) else None)
    elif node.id == "sequence":
        for item in node.value:
            yield from _scalars(item, text, at, keys, seen)
    else:
        yield from _pairs(node, text, at, keys, seen)


def _pairs(node: Any, text: str, at: Key, keys: Collection[Key], seen: set[int]) -> Iterator[Shown]:
    """The names and values of a mapping."""
    on_path = {key[len(at)] for key in keys if len(key) > len(at) and key[: len(at)] == at}
    for name, value in node.value:
        if name.id != "scalar" or id(name) in seen:
            yield from _scalars(name, text, (), (), seen)
            yield from _scalars(value, text, (), (), seen)
            continue
        seen.add(id(name))
        is_plain = (on_path or _is_edited(at, keys)) and _SETTING.fullmatch(name.value)
        yield _scalar(name, text, "" if is_plain or name.value in on_path else None)
        yield from _scalars(value, text, (*at, name.value), keys, seen)


def _is_edited(at: Key, keys: Collection[Key]) -> bool:
    return any(at[: len(key)] == key for key in keys)


def _scalar(node: Any, text: str, name: str | None) -> Shown:
    """Without a `name` it is hidden. So is one of several lines, which may hold a comment."""
    start, end = node.start_mark.index, node.end_mark.index
    written = text[start:end]
    if name is None or "\n" in written:
        hidden = (re.sub(r"\S.*", HIDDEN, line) for line in written.split("\n"))
        return start, end, "\n".join(hidden)
    shown = shown_value(name, node.value)
    return start, end, written if shown == node.value else " ".join(shown.split())


def _between(text: str) -> str:
    """Between two values stand indentation, punctuation, comments, anchors and tags."""
    lines = []
    for line in text.split("\n"):
        syntax = _SYNTAX.match(line)
        kept = syntax[0] if syntax else ""
        rest = line[len(kept) :]
        lines.append(kept + (f"# {HIDDEN}" if rest.startswith("#") else rest and HIDDEN))
    return "\n".join(lines)
