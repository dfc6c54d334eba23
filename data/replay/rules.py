"""Mapping rules: the category of a tool or a prompt section that Hermes does not ship."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from .. import paths
from ..errors import LensError
from ..files import read_record
from ..hermes.home import Home

Kind = Literal["tool", "section"]
_HEADING = re.compile(rb"^(?=# )", re.MULTILINE)


class Rule(Struct, frozen=True):
    """A section's `name` is its heading, such as `# Honcho Memory`."""

    kind: Kind
    name: str
    category: Literal["system_prompt", "memory", "skills", "tool_results"]


class RuleEntry(Struct):
    rule: Rule
    at: float
    reverted_at: float | None = None


class RuleBook(Struct):
    """Nothing leaves it, so an entry's place is its number."""

    format: Literal[1] = 1
    entries: list[RuleEntry] = []


def rules_file(home: Home) -> Path:
    return paths.data_dir() / home.key / "rules.json"


def read_rules(home: Home) -> RuleBook:
    return read_record(rules_file(home), RuleBook) or RuleBook()


def rules_in_force(home: Home, warnings: list[str]) -> tuple[Rule, ...]:
    """Those that change something: a tool's results are `tool_results` without a rule."""
    try:
        rules = (entry.rule for entry in read_rules(home).entries if entry.reverted_at is None)
    except LensError as error:
        warnings.append(f"{error} Its rules are ignored.")
        return ()
    return tuple(rule for rule in rules if rule.category != "tool_results")


def rule_for(rules: Sequence[Rule], kind: Kind, name: str) -> Rule | None:
    return next((rule for rule in rules if (rule.kind, rule.name) == (kind, name)), None)


def sections(instructions: bytes) -> Iterator[tuple[str, bytes]]:
    """Each top-level section with its heading, which is empty for what comes before the first."""
    for text in filter(None, _HEADING.split(instructions)):
        heading = text.partition(b"\n")[0].strip() if text.startswith(b"# ") else b""
        yield heading.decode(errors="replace"), text
