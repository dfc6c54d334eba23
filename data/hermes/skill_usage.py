"""`skills/.usage.json`: Hermes's own count of each skill's use, which outlasts pruning."""

from typing import NamedTuple

from ..errors import LensError
from ..files import read_json
from .home import Profile
from .values import read_time

USAGE_FILE = "skills/.usage.json"


class SkillUsage(NamedTuple):
    is_used: bool
    last_used: float | None
    created: float | None
    is_pinned: bool


def read_skill_usage(profile: Profile, warnings: list[str]) -> dict[str, SkillUsage]:
    """By the last part of each skill's name. An odd entry costs only itself."""
    path = profile.path / USAGE_FILE
    try:
        records = read_json(path)
        if not isinstance(records, dict | None):
            raise LensError(f"{path} does not contain a record for each skill.")
    except LensError as error:
        warnings.append(f"{error} Only the stored sessions tell which skills are used.")
        return {}
    return {
        name.strip().rpartition("/")[2].casefold(): _usage(record)
        for name, record in (records or {}).items()
        if isinstance(record, dict)
    }


def _usage(record: dict[str, object]) -> SkillUsage:
    times = [read_time(record.get(name)) for name in ("last_used_at", "last_viewed_at")]
    last = max(filter(None, times), default=None)
    is_counted = any(
        record.get(name) not in (None, 0, "0", "") for name in ("use_count", "view_count")
    )
    created = read_time(record.get("created_at"))
    return SkillUsage(is_counted or last is not None, last, created, bool(record.get("pinned")))
