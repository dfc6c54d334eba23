"""Hermes loads each kind of setting that a finding or a what-if writes, and acts on it."""

import json

from hermes_lens.data.actions.engine import apply, undo
from hermes_lens.data.actions.settings import plan_settings
from hermes_lens.data.hermes.home import find_home

SET_UP = """
import json
from cron.jobs import create_job
from hermes_state import SessionDB
SessionDB().create_session("first", "cli")
jobs = [create_job("Say hello.", "every 2h", name=name, skills=["a", "b"]) for name in "xyz"]
print(json.dumps([job["id"] for job in jobs]))
"""
LOOK = """
import json
from types import SimpleNamespace
from agent.background_review import _resolve_review_runtime
from cron.jobs import get_due_jobs, list_jobs
from cron.scheduler import _resolve_cron_enabled_toolsets
from hermes_cli.config import load_config
from hermes_cli.tools_config import _get_platform_tools, enabled_mcp_server_names
from run_agent import AIAgent
from tools import file_tools, tool_output_limits as limits

config = load_config()
route = config["model"]
agent = AIAgent(model=route["default"], provider="custom", base_url=route["base_url"],
                api_key="scripted", quiet_mode=True, enabled_toolsets=["memory"])
due = get_due_jobs()
print(json.dumps({
    "limits": [limits.get_max_bytes(), limits.get_max_lines(), file_tools._get_max_read_chars()],
    "threshold": agent.context_compressor.threshold_percent,
    "nudges": [agent._memory_nudge_interval, agent._skill_nudge_interval],
    "ttl": agent._cache_ttl,
    "models": [agent.model, config["delegation"]["model"], _resolve_review_runtime(agent)["model"]],
    "servers": sorted(enabled_mcp_server_names(config)),
    "toolsets": [sorted(_get_platform_tools(config, p)) for p in ("cli", "telegram")],
    "due": len(due),
    "jobs": {job["name"]: job | {"sent": _resolve_cron_enabled_toolsets(job, config)}
             for job in list_jobs(include_disabled=True)},
}))
"""


def test_hermes_sees_each_kind_of_edit_and_its_undo(recent_hermes, provider):
    hermes = recent_hermes

    def printed(script):
        return json.loads(hermes.script(script).splitlines()[-1])

    hermes.serve_mcp(crm=["deal"], wiki=["page"])
    x, y, z = printed(SET_UP)
    settings = f"""
        tool_output.max_bytes=8000
        tool_output.max_lines=300
        file_read_max_chars=20000
        compression.threshold=0.8
        memory.nudge_interval=0
        skills.creation_nudge_interval=30
        prompt_caching.cache_ttl=1h
        model.default=vendor/main
        delegation.model=vendor/small
        auxiliary.background_review.model=vendor/reviewer
        auxiliary.background_review.provider=custom
        auxiliary.background_review.base_url={provider.url}
        mcp_servers.crm.enabled=false
        agent.disabled_toolsets=[todo, tts]
        platform_toolsets.telegram=file,no_mcp
        cron.{x}.schedule=every 8h
        cron.{x}.model=vendor/small
        cron.{x}.skills=b
        cron.{y}.schedule=0 9 * * 1-5
        cron.{y}.skills=[]
        cron.{y}.enabled_toolsets=file,no_mcp
        cron.{z}.enabled=false
    """.strip().splitlines()
    home = find_home(hermes.home)
    outcome = apply(home, plan_settings(home.profiles[0], settings, "Set"), [])
    assert len(outcome.changes) == 4 and not outcome.held

    seen = printed(LOOK)
    assert seen["limits"] == [8000, 300, 20000]
    assert (seen["threshold"], seen["nudges"], seen["ttl"]) == (0.8, [0, 30], "1h")
    assert seen["models"] == ["vendor/main", "vendor/small", "vendor/reviewer"]
    assert seen["servers"] == ["wiki"]
    cli, telegram = seen["toolsets"]
    assert "terminal" in cli and not {"todo", "tts"} & set(cli)
    assert "file" in telegram and not {"terminal", "wiki"} & set(telegram)
    first, second, third = seen["jobs"].values()
    assert (first["schedule"]["minutes"], first["model"], first["skills"]) == (
        480,
        "vendor/small",
        ["b"],
    )
    assert (second["skills"], second["sent"]) == ([], ["file"])
    assert second["next_run_at"][11:16] == "09:00" and first["next_run_at"] and not seen["due"]
    assert (third["enabled"], third["state"]) == (False, "paused")

    assert not undo(home, outcome.action, []).held
    seen = printed(LOOK)
    assert (seen["limits"][0], seen["servers"]) == (50000, ["crm", "wiki"])
    assert [(job["enabled"], job["skills"]) for job in seen["jobs"].values()] == [
        (True, ["a", "b"])
    ] * 3
