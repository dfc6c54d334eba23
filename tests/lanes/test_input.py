import pytest

from hermes_lens.data.actions.engine import apply, undo
from hermes_lens.data.lanes.brief import BODY_LIMIT, Brief
from hermes_lens.data.lanes.repo import Repo, is_secret
from hermes_lens.data.lanes.workspace import Workspace

from ..homes import MINI, OPUS, PRICES
from . import conftest


@pytest.fixture
def sent(home, lens):
    home.profile("code-review")
    return lambda kind, repo, *words: lens.json(
        "lane", "run", kind, "--repo", repo.path, "--dry-run", *words
    )


def test_a_review_sees_edits_and_new_files_but_no_secret(sent, repo, tmp_path):
    repo.write("cart.py", "total = 2\n")
    repo.write("new/税.py", "rate = 23\n")
    repo.write(".env", "TOKEN=new-secret\n")
    repo.write("deploy/Prod.PEM", "another-secret\n")
    (tmp_path / "outside").write_text("linked-secret")
    (repo.path / "link").symlink_to(tmp_path / "outside")
    result = sent("review", repo, "Mind the rounding")
    assert all(text in result["prompt"] for text in ("+total = 2", "+rate = 23", "rounding"))
    assert "secret" not in result["prompt"] and ".env" not in result["prompt"]
    assert result["cut"] == ["Left out 2 files that may hold secrets: .env, deploy/Prod.PEM."]


@pytest.mark.parametrize("name", ["environment.py", "secrets.py", "keys.md", "src/auth.py"])
def test_code_about_secrets_is_not_a_secret(name):
    assert not is_secret(name)


def test_a_pull_request_covers_the_branch_and_says_what_it_cut(sent, repo):
    repo.git("switch", "-q", "-c", "feature")
    repo.write("big.py", "x = 1\n" * 50_000)
    repo.commit()
    result = sent("pr", repo)
    assert "A\tbig.py" in result["prompt"] and len(result["prompt"]) < BODY_LIMIT + 1000
    assert result["cut"][0].startswith("The diff was cut to its first 20,000 of 350,")
    assert "big.py" in sent("review", repo, "--base", "main")["prompt"]


def test_a_repository_without_commits_can_be_reviewed(sent, tmp_path):
    fresh = conftest.Repo(tmp_path / "fresh")
    fresh.write("a.py", "first = True\n")
    fresh.git("add", "a.py")
    assert "+first = True" in sent("review", fresh)["prompt"]


def test_only_the_end_of_a_log_is_sent(sent, repo):
    repo.write("test.log", "the start\n" + "passed\n" * 100_000 + "FAILED at the end\n")
    result = sent("log", repo, "--log", "test.log")
    assert "FAILED at the end" in result["prompt"] and "the start" not in result["prompt"]
    assert result["cut"] == ["The log was cut to its last 20.0 kB of 700 kB."]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["review"], 1, "has no changes"),
        (["review", "--base=--output=x"], 1, "is no branch"),
        (["review", "x" * 3000], 1, "the limit is 2,000"),
        (["review", "--read-only"], 1, "--read-only"),
        (["log"], 2, "--log FILE"),
        (["log", "--log", ".env"], 1, "may hold secrets"),
        (["log", "--log", "absent.log"], 1, "is not a file"),
        (["fix"], 2, "TASK is missing"),
        (["fix", "it"], 1, "lane create code-worker"),
    ],
)
def test_a_run_that_cannot_work_says_why(home, lens, repo, words, status, cause):
    home.profile("code-review")
    result = lens("lane", "run", *words, "--repo", repo.path)
    assert (result.exit_code, cause in result.stderr) == (status, True), result.output


def test_a_profile_that_would_move_the_fence_is_not_run(home, lens, repo):
    home.profile("code-worker").write(".env", "\ufeffexport HERMES_WRITE_SAFE_ROOT=/\r\n")
    assert (
        "change where the lane may write"
        in lens("lane", "run", "fix", "it", "--repo", repo.path).stderr
    )


def test_only_safe_edits_leave_the_copy_and_they_can_be_undone(home, repo, tmp_path):
    for name in ("gone.py", "raced.py", "build.log"):
        repo.write(name, "mine\n")
    (repo.path / "linked").symlink_to(home.path)
    (copy := tmp_path / "copy").mkdir()
    workspace = Workspace(Repo(repo.path.resolve()), copy, Brief(""))
    assert {p.name for p in copy.iterdir()} == {".gitignore", "cart.py", "gone.py", "raced.py"}

    repo.write("raced.py", "mine, edited meanwhile\n")
    (copy / "gone.py").unlink()
    unsafe = [".env", ".git/config", "build.log", "linked/SOUL.md", "raced.py"]
    for name in ("cart.py", "new/tax.py", *unsafe):
        (copy / name).parent.mkdir(exist_ok=True)
        (copy / name).write_text("theirs")
    plan = workspace.plan()
    assert [change.target for change in plan.changes] == ["cart.py", "new/tax.py"]
    assert {held.target for held in plan.held} == {*unsafe, "gone.py"}

    action = apply(home.open(), plan, []).action
    assert (repo.path / "new/tax.py").read_text() == (repo.path / "cart.py").read_text() == "theirs"
    assert (repo.path / "new/tax.py").stat().st_mode == (repo.path / "cart.py").stat().st_mode
    undo(home.open(), action, [])
    assert (repo.path / "cart.py").read_text() == "total = 1\n" and not (repo.path / "new").exists()


def test_the_list_prices_a_lane_s_tokens_on_the_main_model(home, lens):
    assert lens.json("lane", "list")["lanes"] == []
    home.write("config.yaml", f"model: {OPUS}")
    home.session().user().answer()
    reviewer = home.profile("code-review")
    reviewer.write("config.yaml", f"model: {MINI}")
    reviewer.session(model=MINI).user().answer().user().answer()
    [lane] = lens.json("lane", "list")["lanes"]
    buckets = [lane[name] for name in ("input", "cache_read", "cache_write", "output")]
    for key, model in (("usd", MINI), ("main_usd", OPUS)):
        usd = sum(n * rate for n, rate in zip(buckets, PRICES[model], strict=True)) / 1e6
        assert lane[key] == pytest.approx(usd, abs=1e-6) and usd > 0
    assert (lane["name"], lane["model"], lane["calls"]) == ("code-review", MINI, 2)


def test_an_existing_profile_is_never_replaced(home, lens):
    soul = home.profile("code-review").write("SOUL.md", "mine")
    result = lens("lane", "create", "code-review", "--model", MINI, "--yes")
    assert result.exit_code == 1 and "exists already" in result.stderr
    assert soul.read_text() == "mine"
