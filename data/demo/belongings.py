"""The demo's config, memory, skills and scripts."""

from ..clock import DAY
from .jobs import KEPT_OUTPUTS
from .prompt import MEMORY, SEPARATOR, SKILLS, SOUL, USER, skill_text
from .provider import MINI, OPUS
from .session import CONTEXT_LENGTH
from .store import DemoStore

_CONFIG = f"""\
model:
  default: {OPUS.name}
  provider: openrouter
  context_length: {CONTEXT_LENGTH}

# Titles and summaries do not need the big model.
auxiliary:
  compression:
    provider: openrouter
    model: {MINI.name}
  title_generation:
    provider: openrouter
    model: {MINI.name}

cron:
  output_retention: {KEPT_OUTPUTS}

mcp_servers:
  github:
    url: https://github.example.com/mcp
  jira: # from the old team
    url: https://jira.example.com/mcp
"""
_REVIEWER_CONFIG = f"""\
model:
  default: {MINI.name}
  provider: openrouter
platform_toolsets:
  cli: [file, no_mcp]
"""
_EXPORT_SCRIPT = '''\
"""Export sessions to the vault, and close those that look abandoned."""

import sqlite3
import time
from pathlib import Path

db = sqlite3.connect(Path(__file__).parents[1] / "state.db")
print("Exported.")
db.execute(
    "UPDATE sessions SET ended_at = started_at + 3600 WHERE ended_at IS NULL AND started_at < ?",
    [time.time() - 60 * 86400],
)
db.commit()
'''


def write_files(main: DemoStore, reviewer: DemoStore) -> None:
    for store, config in ((main, _CONFIG), (reviewer, _REVIEWER_CONFIG)):
        store.write("config.yaml", config, store.now - 70 * DAY)
        store.write("SOUL.md", SOUL)
    main.write("scripts/hermes-session-export.py", _EXPORT_SCRIPT)
    main.write("scripts/sales.sh", "echo '212 sales.'\n")

    main.write("memories/MEMORY.md", SEPARATOR.join(MEMORY))
    main.write("memories/USER.md", SEPARATOR.join(USER))
    only_copy = "The office VPN must be on to reach staging."
    for days_ago, entries in ((26, MEMORY[:3]), (17, (*MEMORY[:5], only_copy)), (8, MEMORY[:9])):
        at = main.now - days_ago * DAY
        main.write(f"memories/MEMORY.md.bak.{int(at)}", SEPARATOR.join(entries), at)

    for name in SKILLS:
        main.write(f"skills/general/{name}/SKILL.md", skill_text(name), main.now - 90 * DAY)
    uses = {name: {"use_count": count} for name, count in main.skill_uses.items() if count}
    main.write("skills/.usage.json", uses)
