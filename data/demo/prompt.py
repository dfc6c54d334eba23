"""The demo's skills and memory, and the system prompt that carries them."""

from datetime import datetime
from functools import cache

from ..replay import categories
from .chores import BILLING
from .material import handbook
from .provider import DemoModel

SOUL = (
    "You are Robin's engineering assistant. Be brief and exact. Read the code before you change"
    " it, prove a fix with a test, and say so when you are unsure.\n"
)
# Each skill's description, and its number of sections.
SKILLS = {
    "release-runbook": ("Cut, verify and roll back a release.", 46),
    "incident-triage": ("Find the cause of an alert and write it up.", 16),
    "postgres-migrations": ("Change a schema without downtime.", 12),
    "digest-style": ("The layout and tone of the morning digest.", 40),
    **{
        f"{tool}-{job}": (f"Step-by-step {job} for {tool}, with its usual pitfalls.", 2)
        for tool in ("blender", "figma", "kafka", "latex", "notion", "spotify", "unity", "zotero")
        for job in ("setup", "automation", "export", "backup", "troubleshooting")
    },
}
MEMORY = (
    "storefront lives in ~/code/storefront; its tests run with pytest -q.",
    "The staging database is PostgreSQL 16 on port 5544.",
    "Always use npm to install packages in mobile-app.",
    "Release 4.12 is done: PR #871 was merged and shipped last sprint.",
    "Invoices are numbered per country, and a number is never reused.",
    "Staging database: PostgreSQL 16, on port 5544.",
    "There are currently 23 open pull requests and 6 failing tests.",
    "Never use npm to install packages in mobile-app; use pnpm.",
    "The production database is PostgreSQL 15 on port 5432, and is read-only for the agent.",
    "Never post release notes to Mastodon.",
    "Invoices are numbered per country, and a number is never reused.",
    "When the checkout test was flaky we first suspected the payment mock, then spent a long"
    " afternoon on the clock fixture, then went through the order in which the workers start,"
    " and after trying quite a few other things it finally turned out that two tests shared one"
    " cart id, so the general lesson, which is probably worth keeping in mind for next time, is"
    " that it makes sense to look at shared fixtures before anything else when a test fails only"
    " some of the time and only when the suite runs in parallel.",
)
USER = (
    "Robin leads the payments team and works from Lisbon.",
    "Prefers short answers, with the conclusion first.",
    "Ask before pushing to main.",
)
SEPARATOR = "\n§\n"
_RULE = "═" * 46


@cache
def skill_text(name: str) -> str:
    description, sections = SKILLS[name]
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{handbook(name, sections)}"


def invocation(skill: str) -> str:
    """What a slash command, or a job with a skill attached, puts before the user's request."""
    return (
        f'[IMPORTANT: The user has invoked the "{skill}" skill. It follows.]\n\n'
        f"{skill_text(skill)}\n\n"
        "The user has provided the following instruction alongside the skill invocation: "
    )


def prompt_sections(
    at: float, model: DemoModel, source: str, folder: str | None, toolsets: tuple[str, ...]
) -> list[tuple[str, str]]:
    """The system prompt's sections in order, each as its category and its text."""
    sections = [(categories.SYSTEM_PROMPT, text) for text in (SOUL, handbook("working habits", 9))]
    if "skills" in toolsets:
        lines = "".join(f"    - {name}: {about}\n" for name, (about, _) in SKILLS.items())
        index = (
            "## Skills (mandatory)\nLoad a skill with skill_view; save one with skill_manage.\n\n"
            f"<available_skills>\n  general:\n{lines}</available_skills>"
        )
        sections.append((categories.SKILLS, index))
    sections.append((categories.SYSTEM_PROMPT, f"Host: Linux\nPlatform: {source}"))
    if folder:
        conventions = handbook("conventions", 44 if folder.endswith(BILLING) else 10)
        context = f"# Project Context\n\n## AGENTS.md\n\n{conventions}"
        sections.append((categories.SYSTEM_PROMPT, context))
    if "memory" in toolsets and source != "cron":
        sections.append((categories.MEMORY, _block("MEMORY (your personal notes)", MEMORY, 2200)))
        sections.append((categories.MEMORY, _block("USER PROFILE (who the user is)", USER, 1375)))
    footer = (
        f"Conversation started: {datetime.fromtimestamp(at):%A, %B %d, %Y}\n"
        f"Model: {model.name}\nProvider: {model.provider}"
    )
    return [*sections, (categories.SYSTEM_PROMPT, footer)]


def _block(heading: str, entries: tuple[str, ...], limit: int) -> str:
    text = SEPARATOR.join(entries)
    used = f"{len(text) / limit:.0%} — {len(text):,}/{limit:,} chars"
    return f"{_RULE}\n{heading} [{used}]\n{_RULE}\n{text}"
