"""No output holds a secret from config.yaml, a job or a request dump."""

import json
import re

import pytest

from hermes_lens.data.actions.config import set_config
from hermes_lens.data.actions.settings import plan_settings
from hermes_lens.data.errors import LensError

from .actions.helpers import job, profile
from .explorer.driver import explore
from .homes import DAY, NOW, OPUS
from .suggestions.conftest import model  # noqa: F401
from .whatif.helpers import JOB, unused_server

CONFIG = f"""\
model:
  default: {OPUS}  # canary-comment
  api_key: canary-1-key
  base_url: https://ann:canary-login@host/canary-path/v1
delegation: {{model: '${{HELPER}}', provider: '${{HELPER}}'}}
agent: {{disabled_toolsets: ['${{HELPER}}']}}
auxiliary:
  background_review: {{base_url: 'https://host/canary-review?k=canary-query'}}
plugins: {{entries: {{other: {{login: canary-plugin}}}}}}
mcp_servers:
  crm: {{command: crm, args: [canary-arg], env: {{CRM: canary-env}}}}
"""
PROMPT = "With the token canary-2-prompt, fetch https://host/feed?k=canary-url and tell me."
ECHO = "401 for canary-1-key and canary-3-env. Authorization: Bearer canary-error"
ERROR = f"Tried canary-2-prompt first. {ECHO}"


def canaries(text):
    return set(re.findall(r"canary[\w-]*", text))


@pytest.fixture
def planted(home):
    unused_server(home)
    home.write("config.yaml", CONFIG)
    home.write(".env", "HELPER=canary-helper\nMY_TOKEN=canary-3-env\n")
    secret = {
        "name": PROMPT[:50],  # as Hermes names a job that was given no name
        "prompt": PROMPT,
        "base_url": "https://host/canary-job",
        "deliver": "webhook:https://host/canary-deliver",
        "last_status": "error",
        "last_error": ERROR,
    }
    jobs = [
        job(JOB, **secret, script="fetch.py"),
        job("twin", **secret, script="fetch.py"),
        job("gone", script="get.sh --token canary-script", no_agent=True),
        job("rests", enabled=False, paused_reason="password=canary-reason leaked"),
    ]
    home.write("cron/jobs.json", json.dumps({"jobs": jobs}))  # all on one line
    home.write("scripts/fetch.py", f"raise SystemExit({ECHO!r})")
    for day in range(1, 6):
        id, title = f"cron_{JOB}_202612{day:02}_000000", f"{PROMPT[:50]} · Dec {day}"
        run = home.session(id, source="cron", at=NOW - day * DAY, title=title)
        run.user(PROMPT).tool("terminal", ECHO, command="curl -u ann:canary-command host")
    request = {
        "url": "https://host/v1?key=canary-dump-url",
        "headers": {"Authorization": "Bearer canary-dump-header"},
        "body": {"model": OPUS, "messages": [{"role": "user", "content": PROMPT}]},
    }
    home.write("sessions/request_dump_b_1.json", {"request": request, "error": {"message": ERROR}})
    home.write("sessions/request_dump_c_1.json", json.dumps({"request": request})[:120])
    return home


@pytest.mark.parametrize("form", [(), ("--json",), ("--csv",)])
def test_no_command_shows_one(planted, lens, form, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    ids = [finding["id"] for finding in lens.json("findings", "--all")["findings"]]
    assert {"mcp", "cron"} <= {id.partition("-")[0] for id in ids}
    commands = [
        *("report", "sessions", "tools", "cron", "health", "findings", "audit", "whatif"),
        *("findings --all", "plan --risk high --target 90%"),
        f"report --html {tmp_path}/page.html",
        "whatif auxiliary.background_review.model=x delegation.model=y agent.disabled_toolsets=web",
        f"analyze cron_{JOB}_20261201",
        *(f"analyze {path}" for path in planted.path.glob("sessions/request_dump_[bc]*")),
        *(f"run-script {id} --yes" for id in (JOB, "gone")),
        "lane create code-review --model mini --dry-run",
        "clean --dry-run",
        f"clean cron --only {JOB} --dry-run",
        "clean cron --only rests --resume --dry-run",
        "recorder install --yes",
        *(f"{verb} {id}" for id in ids for verb in ("findings", "apply --prompt", "apply --yes")),
        *("history", "history 1", "history 2", "history 3", "undo --yes", "undo --yes"),
    ]
    shown = {}
    for command in commands:
        result = lens(*command.split(), *form)
        assert result.exit_code != 2, result.output
        shown[command] = canaries(result.output)
    shown["page"] = canaries((tmp_path / "page.html").read_text())
    assert {command: found for command, found in shown.items() if found} == {}


def test_suggest_sends_none(planted, lens, model):  # noqa: F811
    model.will(*[lambda question: "{}"] * 9)
    result = lens("suggest", "--yes")
    assert model.questions and not canaries(" ".join([*model.questions, result.output]))


async def test_no_screen_shows_one(planted):
    async with explore(planted.open(), size=(200, 60)) as ui:
        for key in "1234567":
            await ui.press(key)
            assert not canaries(ui.text), key


@pytest.mark.parametrize(
    "entry",
    [
        "\n    url: https://host/canary\n    headers: {Cookie: canary}",
        " {command: x, args: [canary], enabled: true, env: {A: canary}}",
        "\n    args:\n    - canary\n    - canary",
        "\n    pem: |\n      canary\n      enabled: canary",
        '\n    text: "canary\n      # canary: canary"',
        "\n    enabled: true  # canary\n    # canary",
        "\n    users: {canary: ann}\n    canary-1: ann",
        "\n    a: &canary canary\n    b: *canary",
        "\n    long: " + "canary" * 900,
        "\n    a: '模型😀'\n    b: canary",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_diff_shows_the_edited_value_alone(home, entry, line_end):
    text = f"\ufeffmcp_servers:\n  crm:{entry}\nkey: canary\n".replace("\n", line_end)
    home.write("config.yaml", text)
    diff = set_config(profile(home), {"mcp_servers.crm.enabled": False}, "test").detail
    assert re.search(r"(?m)^\+.*enabled: false", diff) and not canaries(diff)


def test_an_edited_address_shows_only_its_host(home):
    home.write("config.yaml", CONFIG)
    setting = "auxiliary.background_review.base_url=https://new/canary"
    (change,) = plan_settings(profile(home), [setting], "Set").changes
    assert "https://host/…" in change.detail and "https://new/…" in change.detail
    assert not canaries(change.detail + change.why)


@pytest.mark.parametrize(
    "text",
    [
        "key: *canary",
        "key: !canary x",
        "key: !canary!x y",
        "key: !!int canary",
        "key: !!bool canary",
        "key: !!timestamp canary",
        "key: !!binary canaryé",
        "key: 'canary",
        "key: [canary",
        "key: canary\x01",
        "a: &canary 1\nb: &canary 2",
        "canary: canary\ncanary: canary",
        "key: {a: canary}\nkey: [canary]",
    ],
)
def test_a_parser_quotes_nothing(home, lens, text):
    home.write("config.yaml", text)
    with pytest.raises(LensError, match=r"config\.yaml") as refusal:
        set_config(profile(home), {"z": 1}, "test")
    assert not canaries(str(refusal.value) + lens("audit").output)


def test_jobs_that_differ_only_in_a_secret_are_not_the_same(home, lens):
    jobs = [job(id, prompt=f"https://host/?feed={id * 9}") for id in "ab"]
    home.write("cron/jobs.json", {"jobs": jobs})
    assert "does the same" not in lens("audit").output
