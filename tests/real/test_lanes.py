import json
import shutil

from ..lanes.conftest import repo  # noqa: F401
from .provider import Reply, use

CHEAP = "scripted-small"


def create(hermes, lens, lane, *words):
    assert lens.json("lane", "create", lane, "--model", CHEAP, "--yes", *words)["applied"]
    # The answers that keep Hermes from asking for updates and model lists are kept per profile.
    profile = hermes.home / "profiles" / lane
    shutil.copytree(hermes.home / "cache", profile / "cache", dirs_exist_ok=True)
    for name in (".update_check", "models_dev_cache.json"):
        shutil.copy(hermes.home / name, profile)


def test_the_reading_kinds_get_bounded_input_and_no_tool_that_writes(
    recent_hermes,
    provider,
    lens,
    repo,  # noqa: F811
):
    hermes = recent_hermes
    hermes.write("skills/mine/SKILL.md", "---\nname: mine\ndescription: Mine.\n---\n")
    hermes.write("memories/MEMORY.md", "A private memory.")
    hermes.serve_mcp(crm=["deal"])
    create(hermes, lens, "code-review")
    assert (hermes.home / "profiles/code-review/skills/mine/SKILL.md").exists()

    repo.write("cart.py", "total = 2\n" * 40_000)
    repo.write(".env", "TOKEN=new-secret\n")
    repo.write("test.log", "passed\n" * 90_000 + "FAILED at the end\n")
    task = '--yolo $(touch made) "quoted" @file:.env'
    for kind, seen, *words in (
        ("review", "+total = 2"),
        ("pr", "M\tcart.py"),
        ("log", "FAILED at the end", "--log", "test.log"),
    ):
        provider.requests.clear()
        provider.script("Risks: none.")
        done = lens("lane", "run", kind, "--repo", repo.path, "--json", *words, "--", task)
        assert done.exit_code == 0, done.output
        result, [request] = json.loads(done.stdout), provider.of_kind("main")
        assert request.body["model"] == CHEAP and request.tools in (["todo"], ["todo_list"])
        assert all(text in request.text for text in (task, seen, "Never commit, push"))
        assert "new-secret" not in request.text and "private memory" not in request.text
        assert 20_000 < len(request.text) < 32_000
        assert result["report"] == "Risks: none." and "was cut" in result["cut"][-1]
        assert result["spend"]["tokens"] >= request.tokens

    sessions = lens.json("sessions")["sessions"]
    assert [session["profile"] for session in sessions] == ["code-review"] * 3
    assert lens.json("lane", "list")["lanes"][0]["tokens"] == sum(s["tokens"] for s in sessions)
    kept = lens("undo", "--yes")  # it would take the sessions with it
    assert kept.exit_code == 1 and (hermes.home / "profiles/code-review/state.db").exists()

    provider.script(Reply(f"{CHEAP} is not a valid model ID", status=400))
    refused = lens("lane", "run", "review", "--repo", repo.path)
    assert refused.exit_code == 1 and f"rejected the model id '{CHEAP}'" in refused.stderr


def test_a_fix_is_fenced_in_a_copy_and_applied_only_when_confirmed(
    recent_hermes,
    provider,
    lens,
    repo,  # noqa: F811
):
    hermes = recent_hermes
    create(hermes, lens, "code-worker", "--no-skills")
    assert lens.json("undo", "--yes")["applied"] and not (hermes.home / "profiles").exists()
    create(hermes, lens, "code-worker", "--no-skills")
    cart = repo.path / "cart.py"
    for words, content in (([], "total = 1\n"), (["--yes"], "total = 2\n")):
        provider.requests.clear()
        provider.script(
            use("write_file", path=str(repo.path / "escaped.py"), content="escaped"),
            use("patch", path="cart.py", old_string="= 1", new_string="= 2"),
            "Changed files: cart.py",
        )
        result = lens.json("lane", "run", "fix", "Make it 2", "--repo", repo.path, *words)
        last = provider.of_kind("main")[-1]
        assert sorted(last.tools) == ["patch", "read_file", "search_files", "write_file"]
        assert last.body["model"] == CHEAP and "outside HERMES_WRITE_SAFE_ROOT" in last.text
        assert result["report"].startswith("Changed files: cart.py")
        assert not (repo.path / "escaped.py").exists()
        [change] = result["changes"]
        assert "+total = 2" in change["detail"] and cart.read_text() == content

    provider.requests.clear()
    provider.script(*[use("read_file", path=f"{number}.py") for number in range(9)])
    lens("lane", "run", "fix", "Look around", "--repo", repo.path, "--max-turns", "2")
    asked = provider.of_kind("main")  # the two turns, then up to two tries at a summary
    assert len(asked) <= 4 and [m["role"] for m in asked[-1].body["messages"]].count("tool") == 2

    provider.replies.clear()
    provider.script(Reply("Late.", delay=60))
    late = lens("lane", "run", "fix", "Wait", "--repo", repo.path, "--timeout", "1")
    assert late.exit_code == 1 and "did not finish" in late.stderr


def test_a_clone_keeps_references_and_loses_what_would_open_the_fence(
    each_fork,
    provider,
    lens,
    repo,  # noqa: F811
):
    each_fork.write(".env", f"MY_URL={provider.url}\n")
    each_fork.configure(
        model={
            "default": "m",
            "provider": "custom",
            "base_url": "${MY_URL}",
            "api_key": "scripted",
        },
        terminal={"cwd": str(repo.path)},
        approvals={"mode": "off", "single_query_mode": "approve"},
        command_allowlist=["ssh_config_write"],
    )
    create(each_fork, lens, "code-worker")
    config = (each_fork.home / "profiles/code-worker/config.yaml").read_text()
    assert "${MY_URL}" in config and provider.url not in config

    ssh_config = each_fork.work / ".ssh" / "config"  # the scratch HOME's
    provider.script(
        use("write_file", path=str(ssh_config), content="Host example"),
        use("write_file", path="new.py", content="made = True\n"),
        "Changed files: new.py",
    )
    [change] = lens.json("lane", "run", "fix", "Add it", "--repo", repo.path)["changes"]
    assert "+made = True" in change["detail"]
    assert not ssh_config.exists() and not (repo.path / "new.py").exists()
