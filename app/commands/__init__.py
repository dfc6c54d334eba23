"""The list of commands. A command's module is imported only when that command is chosen."""

from importlib import import_module

import click

# Each command's name, its module, and its line in `hermes-lens --help`.
SECTIONS = {
    "Where it went": [
        ("report", "report", "Totals by category, day, source, model and project."),
        ("sessions", "lists", "The dearest sessions, or the stale ones."),
        ("tools", "lists", "What carrying each tool's output cost, or one tool's by target."),
        ("skills", "lists", "What carrying each skill cost."),
        ("cron", "lists", "Each job's cost, a run and in all."),
        ("search", "search", "The messages that hold a text, and what they cost."),
        ("quota", "quota", "A subscription's use in the last 5 hours and 7 days."),
        ("budget", "budget", "Spend against your limits, the forecast, and unusual days."),
        ("price", "price", "Price a model, or say how a provider is paid."),
        ("health", "health", "What was read, and how far the figures can be trusted."),
    ],
    "Why": [
        ("compare", "compare", "Why the bill rose or fell."),
        ("reconcile", "reconcile", "Why your provider's statement differs."),
    ],
    "Spend less": [
        ("plan", "plan", "The fewest, safest changes that reach a target."),
        ("findings", "findings", "What to change, ranked by saving."),
        ("analyze", "analyze", "One session's cost, its top wastes, and a prompt to paste."),
        ("whatif", "whatif", "Replay your own history with settings changed."),
        ("apply", "acting", "Make a finding's change, after showing the diff."),
        ("done", "acting", "Track a finding that you acted on yourself."),
        ("dismiss", "acting", "Hide a finding until its saving has doubled."),
        ("restore", "acting", "Open a dismissed or done finding again."),
    ],
    "Keep it from happening again": [
        ("guard", "guard", "Try caps on your history, and stop a runaway at them."),
        ("digest", "digest", "A few lines for your phone, each day or when something is wrong."),
    ],
    "Clean up": [
        ("audit", "audit", "Check sessions, memory, cron jobs and the disk."),
        ("clean", "clean", "Cure what the audit finds."),
        ("run-script", "script", "Run a job's script, to see why it fails."),
        ("history", "history", "List the changes made to this home."),
        ("undo", "history", "Take a change back."),
        ("forget", "forget", "Take sessions out of our archive."),
        ("purge", "history", "Delete the quarantined files for good."),
    ],
    "Optional": [
        ("tokenizer", "tokenizer", "Count tokens with tiktoken, and not from bytes."),
        ("recorder", "recorder", "Record each call exactly, with a small Hermes plugin."),
        ("skill", "skill", "Let the agent audit itself."),
        ("suggest", "suggest", "Ask your own model for more savings."),
        ("rules", "suggest", "The mapping rules that `suggest` has added."),
        ("lane", "lane", "Send narrow work to a cheap model."),
    ],
}
_ENTRIES = {name: (module, about) for each in SECTIONS.values() for name, module, about in each}


def placeholders() -> list[click.Command]:
    """All that click needs to complete a name, or to suggest one."""
    return [click.Command(name, short_help=about) for name, (_, about) in _ENTRIES.items()]


def load(name: str) -> click.Command:
    module = import_module(f".{_ENTRIES[name][0]}", __name__)
    command: click.Command = getattr(module, name.replace("-", "_"))
    return command
