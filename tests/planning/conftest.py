import pytest

from ..findings.habits import for_a_week, job, reveal, runs
from ..homes import HOUR, MINI, OPUS

CONFIG = f"""\
model: {{default: {OPUS}}}  # mine
auxiliary: {{compression: {{model: {MINI}, provider: openrouter}}}}
mcp_servers:
  crm: {{command: a}}
"""


def fill(home):
    """An unused server and toolset, and a job that is sent every tool and has nothing to say."""
    home.write("config.yaml", CONFIG)
    reveal(home, read_file=2_500, browser_click=1_000, mcp__crm__find=1_500)
    for chat in for_a_week(home):
        for _ in range(4):
            chat.wait(400).user().answer()
    job(home, enabled_toolsets=None, schedule="every 360m")
    for chat in runs(home, 40, every=6 * HOUR):
        chat.answer("[SILENT]")
    return home


@pytest.fixture
def home(home):
    return fill(home)
