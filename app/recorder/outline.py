"""The keys of a YAML file and their plain values. Hermes's environment may have no YAML library.

It reads block and flow mappings, comments, quotes, anchors and `<<: *merges`. It passes over
lists, long texts and complex keys. Whether the file is valid is for the lens to judge.
"""

import re
from dataclasses import dataclass, field

_QUOTED = r""" "(?:[^"\\]|\\.)*" | '(?:[^']|'')*' """
# An unquoted text ends at a STOP, and goes on across a GAP. Both differ between brackets.
_TOKEN = r"""
      (?P<skip> \s+ | \#[^\n]* | ^%[^\n]* | ^(?:---|\.\.\.)(?=\s) | ![^\s,\[\]{}]* )
    | &(?P<anchor> [^\s,\[\]{}]+ ) | \*(?P<alias> [^\s,\[\]{}]+ )
    | (?P<item> [-?:](?=\s) ) | (?P<open> [\[{] ) | (?P<close> [\]}] ) | (?P<comma> , )
    | (?P<scalar> QUOTED | (?: [^\s:STOP] | :(?![\sSTOP]) | GAP+(?=[^\s\#:STOP]|:[^\sSTOP]) )+ )
      (?P<colon> [ \t]*: )?
    | .
""".replace("QUOTED", _QUOTED)
_FLAGS = re.VERBOSE | re.MULTILINE | re.DOTALL
_IN_BLOCK = re.compile(_TOKEN.replace("STOP", "").replace("GAP", r"[ \t]"), _FLAGS)
_IN_FLOW = re.compile(_TOKEN.replace("STOP", r",\[\]{}").replace("GAP", r"\s"), _FLAGS)


@dataclass
class Node:
    text: str = ""  # as it is written, with its quotes
    children: dict[str, "Node"] = field(default_factory=dict)

    def at(self, *keys: str) -> "Node":
        node = self
        for key in keys:
            node = node.children.get(key, Node())
        return node


def outline(text: str) -> Node:
    return _Reader("\n".join(text.splitlines()) + "\n").read()


def unquoted(text: str) -> str:
    return text[1:-1] if text.startswith(("'", '"')) else text


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._path: list[tuple[float, Node]] = [(-1, Node())]  # each open key, with its column
        self._flows: list[int] = []  # the length of the path inside each open bracket
        self._anchors: dict[str, Node] = {}

    def read(self) -> Node:
        while token := (_IN_FLOW if self._flows else _IN_BLOCK).match(self._text, self._at):
            self._at = token.end()
            self._take(token)
        return self._path[0][1]

    def _take(self, token: re.Match[str]) -> None:
        column, node = self._path[-1]
        if token["colon"]:
            parent = self._enter(self._column(token))
            parent.children[unquoted(token["scalar"])] = self._path[-1][1]
        elif token["item"]:
            self._enter(self._column(token) + 0.5)  # a list may stand right under its key
        elif token["scalar"]:
            node.text = token["scalar"]
            if not self._flows and len(self._path) > 1:
                self._pass_lines_beyond(int(column))
        elif token["anchor"]:
            self._anchors[token["anchor"]] = node
        elif token["alias"]:
            self._refer(self._anchors.get(token["alias"], Node()))
        elif token["open"]:
            self._path.append((column, node if token["open"] == "{" else Node()))
            self._flows.append(len(self._path))
        elif token["comma"] and self._flows:
            del self._path[self._flows[-1] :]
        elif token["close"] and self._flows:
            del self._path[self._flows.pop() - 1 :]

    def _column(self, token: re.Match[str]) -> int:
        return token.start() - self._text.rfind("\n", 0, token.start()) - 1

    def _enter(self, column: float) -> Node:
        """Opens a key at this column, and returns its parent."""
        while not self._flows and self._path[-1][0] >= column:
            self._path.pop()
        self._path.append((column, Node()))
        return self._path[-2][1]

    def _refer(self, target: Node) -> None:
        node = self._path[-1][1]
        node.text, node.children = target.text, target.children
        if len(self._path) > 1 and (parent := self._path[-2][1]).at("<<") is node:
            parent.children = target.children | parent.children

    def _pass_lines_beyond(self, column: int) -> None:
        """They continue a text, whatever they look like."""
        rest = re.compile(rf"[^\n]*\n(?:(?: {{{column + 1}}}[^\n]*|[ \t]*)\n)*")
        if passed := rest.match(self._text, self._at):
            self._at = passed.end()
