"""Letting the model place what no rule places. A rule moves tokens between categories, no more."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..clock import now
from ..errors import LensError
from ..files import JSON_LIMIT, MB, read_bytes, write_atomic, write_record
from ..hermes.home import Home, Profile
from ..hermes.prompt import OWN_HEADINGS, system_parts
from ..hermes.records import UNKNOWN
from ..hermes.store import Store
from ..hermes.toolsets import KNOWN_TOOLS
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from ..replay.rules import Kind, Rule, RuleBook, RuleEntry, read_rules, rules_file, sections

Unplaced = dict[Kind, list[str]]
CATEGORIES: dict[Kind, tuple[str, ...]] = {
    "tool": ("tool_results", "memory", "skills"),
    "section": ("system_prompt", "memory", "skills"),
}
_MOST_NAMES, _LONGEST_NAME, _PROMPTS_READ = 10, 60, 20
_BRIDGE = (UNKNOWN, "tool_call", "tool_search", "tool_describe")


def log_file(home: Home) -> Path:
    return rules_file(home).with_name("EVOLUTION.md")


def unplaced(ledger: Ledger, scope: Scope, profile: Profile) -> Unplaced:
    """What was ruled on once, even if that was reverted, is not asked about again."""
    settled = {(entry.rule.kind, entry.rule.name) for entry in read_rules(ledger.home).entries}
    tools = (row.name for row in ledger.tools(scope) if not row.name.startswith("mcp_"))
    sessions = [row.id for row in ledger.sessions(scope, limit=_PROMPTS_READ)]
    found: dict[Kind, Iterable[str]] = {
        "tool": (tool for tool in tools if tool not in KNOWN_TOOLS and tool not in _BRIDGE),
        "section": _headings(profile, sessions),
    }
    return {
        kind: [
            name
            for name in dict.fromkeys(names)
            if (kind, name) not in settled and len(name) <= _LONGEST_NAME and name.isprintable()
        ][:_MOST_NAMES]
        for kind, names in found.items()
    }


def adopt(home: Home, proposed: Sequence[Rule], asked: Unplaced) -> list[Rule]:
    """Keep the rules that answer the question: one for a name, with a category of its kind."""
    book = read_rules(home)
    sound = {
        (rule.kind, rule.name): rule
        for rule in proposed
        if rule.name in asked.get(rule.kind, ()) and rule.category in CATEGORIES[rule.kind]
    }
    first = len(book.entries) + 1
    book.entries += [RuleEntry(rule, now()) for rule in sound.values()]
    if sound:
        _save(home, book, "added", enumerate(sound.values(), first))
    return list(sound.values())


def revert(home: Home, number: int) -> Rule:
    book = read_rules(home)
    if not 0 < number <= len(book.entries):
        raise LensError(f"There is no rule {number}. `hermes-lens rules` lists them.")
    entry = book.entries[number - 1]
    if entry.reverted_at is not None:
        raise LensError(f"Rule {number} has been reverted already.")
    entry.reverted_at = now()
    _save(home, book, "reverted", [(number, entry.rule)])
    return entry.rule


def _save(home: Home, book: RuleBook, event: str, rules: Iterable[tuple[int, Rule]]) -> None:
    """The log first, so that no rule is in force without its line."""
    opening = b"# Mapping rules\n\n`hermes-lens rules --revert NUMBER` takes one back.\n\n"
    log, when = read_bytes(log_file(home), JSON_LIMIT) or opening, datetime.fromtimestamp(now())
    for number, rule in rules:
        what = f"{rule.kind} `{rule.name.replace('`', chr(39))}` counts as {rule.category}"
        log += f"- {when:%Y-%m-%d %H:%M} rule {number} {event}: {what}\n".encode()
    write_atomic(log_file(home), log)
    write_record(rules_file(home), book)


def _headings(profile: Profile, sessions: Sequence[str]) -> Iterable[str]:
    """Not those of SOUL.md: that is the user's own text, and in its right category."""
    with suppress(LensError), Store(profile.store) as store:
        soul = {name for name, _ in sections(read_bytes(profile.path / "SOUL.md", MB) or b"")}
        for prompt in store.system_prompts(sessions).values():
            for part in system_parts(prompt):
                for heading, _ in sections(part.text) if part.kind == "instructions" else ():
                    if heading and heading not in soul and not heading.startswith(OWN_HEADINGS):
                        yield heading
