"""Which project a session belongs to: by rule, folder, parent, job, or a topic in its title."""

import re
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PureWindowsPath

from ...settings import ProjectRule
from ...trees import top_down
from ..database import digest, encode, note_change, recall, remember
from ..views import NO_PROJECT

# Words of three letters or more, or pairs of characters where a script has no spaces.
_WORD = re.compile(r"[\u3400-\u9fff]{2}|[\u30a1-\u30fc]{3,}|[^\W\d_\u3040-\u9fff][\w-]{2,}")
_FILLER = frozenset(
    """about add after again all and any are ask been before between but can check could create
    daily did does draft explain find fix for from get give has have help here how into its just
    let long make many more much need new
    next not now one out over please question request review run session
    set should show some tell than thanks that the their them then there these this through today
    update use using via walk want was what when where whether which who why will with without
    work worth would write wrong you your der die das und mit für von wie ein eine ist les des
    pour avec une los las para con una del que как что для это 如何 什么 怎么 请问""".split()  # noqa: SIM905
)
_HOME_FOLDER = re.compile(r"([A-Za-z]:)?[\\/]*((home|Users)[\\/][^\\/]+|root)?[\\/]*")


def assign_projects(
    db: sqlite3.Connection, rules: Sequence[ProjectRule], job_names: Mapping[tuple[str, str], str]
) -> None:
    """Topics depend on all titles, so any change of a title looks at every session again."""
    grounds = digest(encode((rules, sorted(job_names.items()))))
    unassigned = db.execute("SELECT 1 FROM session WHERE project IS NULL LIMIT 1").fetchone()
    if not unassigned and recall(db, "projects", int, 0) == grounds:
        return
    projects = _projects(db, rules, job_names)
    stored = db.execute("SELECT key, project FROM session")
    changed = [(projects[key], key) for key, project in stored if projects[key] != project]
    db.executemany("UPDATE session SET project = ? WHERE key = ?", changed)
    remember(db, "projects", grounds)
    note_change(db)


def _projects(
    db: sqlite3.Connection, rules: Sequence[ProjectRule], job_names: Mapping[tuple[str, str], str]
) -> dict[int, str]:
    """By the sessions' keys."""
    projects: dict[int, str] = {}
    titles: dict[int, str] = {}
    parents: dict[int, int | None] = {}
    for key, profile, title, folder, job, parent, parent_key in db.execute(
        "SELECT n.key, n.profile, n.title, n.folder, n.job, n.parent, above.key FROM session n"
        " LEFT JOIN session above ON above.profile = n.profile AND above.id = n.parent"
        " ORDER BY n.key"
    ):
        parents[key] = parent_key
        if name := _by_rule(rules, title, folder) or _folder_name(folder or ""):
            projects[key] = name
        elif job:
            projects[key] = f"cron: {job_names.get((profile, job), job)}"
        elif not parent:
            titles[key] = title or ""
    projects |= _topics(titles)
    for key, above in top_down(parents).items():
        projects.setdefault(key, NO_PROJECT if above is None else projects[above])
    return projects


def _topics(titles: Mapping[int, str]) -> dict[int, str]:
    """Each title's topic is the word of it that the most titles share."""
    words = {
        key: [word for word in _WORD.findall(title.casefold()) if word not in _FILLER]
        for key, title in titles.items()
    }
    shared = Counter(word for found in words.values() for word in set(found))
    topics = {}
    for key, found in words.items():
        topic = max(found, key=lambda word: (shared[word], len(word)), default=None)
        topics[key] = f"topic: {topic}" if topic else NO_PROJECT
    return topics


def _by_rule(rules: Sequence[ProjectRule], title: str | None, folder: str | None) -> str | None:
    text = f"{title or ''}\n{folder or ''}".casefold()
    return next((rule.name for rule in rules if rule.match.casefold() in text), None)


@cache
def _folder_name(folder: str) -> str:
    """A user's home folder is no project. Windows paths take both kinds of slash."""
    return "" if _HOME_FOLDER.fullmatch(folder) else PureWindowsPath(folder).name
