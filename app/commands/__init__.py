"""The list of commands. A command's module is imported only when that command is chosen."""

from importlib import import_module

import click

# Each command's name, its module, and its line in `hermes-lens --help`.
# The first five sections are the loop that a user goes round.
SECTIONS = {
    "See where the money went": [
        ("report", "report", "Totals by category, day, source, model and project."),
    ],
    "Explain the bill": [
        ("compare", "compare", "Why the bill rose or fell."),
        ("reconcile", "reconcile", "Why your provider's statement differs from these figures."),
    ],
    "Cut it": [
        ("findings", "findings", "What to change, ranked by saving."),
        ("plan", "plan", "Make the fewest, safest changes that reach a target."),
    ],
    "Check that it worked, with `plan` again": [
        ("history", "history", "List the changes made to this home."),
        ("undo", "history", "Take a change back."),
    ],
    "Prevent the next surprise": [
        ("guard", "guard", "Try spending caps on your history, then enforce them."),
        ("digest", "digest", "A short summary for your phone, daily or on a problem."),
        ("budget", "budget", "Spend against your limits, a forecast, and unusual days."),
    ],
    "Look closer": [
        ("sessions", "lists", "The most expensive sessions, or those left open."),
        ("analyze", "analyze", "One session's cost and waste, with a prompt to fix it."),
        ("tools", "lists", "What each tool's output cost, re-sending included."),
        ("skills", "lists", "What each skill cost, re-sending included."),
        ("cron", "lists", "What each scheduled job cost, per run and in total."),
        ("search", "search", "Find messages by their text, and see what they cost."),
        ("quota", "quota", "A subscription's use in the last 5 hours and 7 days."),
        ("health", "health", "What was read, and how far the figures can be trusted."),
    ],
    "One change at a time": [
        ("whatif", "whatif", "What your history would have cost with other settings."),
        ("apply", "acting", "Make one finding's change, after a preview."),
        ("done", "acting", "Track the saving of a finding that you fixed yourself."),
        ("dismiss", "acting", "Hide a finding until its saving has doubled."),
        ("restore", "acting", "Show a dismissed or done finding again."),
    ],
    "Clean up": [
        ("audit", "audit", "Check sessions, memory, cron jobs and disk use."),
        ("clean", "clean", "Fix what the audit finds, after a preview."),
        ("run-script", "script", "Run a job's script, to see why it fails."),
        ("forget", "forget", "Remove sessions from the history that hermes-lens keeps."),
        ("purge", "history", "Permanently delete the files that cleanups set aside."),
    ],
    "Set up and extras": [
        ("demo", "demo", "Write a demo home to try changes on."),
        ("price", "price", "Set a model's price, or say how a provider is paid."),
        ("metrics", "metrics", "Print tokens and cost as Prometheus text, for Grafana."),
        ("tokenizer", "tokenizer", "Install a tokenizer for more exact breakdowns."),
        ("recorder", "recorder", "Record each call exactly, with a small Hermes plugin."),
        ("dashboard", "dashboard", "Add a tab and cards to Hermes's dashboard."),
        ("page-data", "page_data", "The JSON behind the dashboard's tab and the HTML report."),
        ("skill", "skill", "Give your agent a skill to check its own spend."),
        ("suggest", "suggest", "Ask your own model for more savings."),
        ("rules", "suggest", "List or revert the labelling rules that `suggest` added."),
        ("lane", "lane", "Send small, well-defined tasks to a cheap model."),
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
