"""What a worker is told: its job, and a bounded view of the repository or the log."""

from dataclasses import dataclass, field
from pathlib import Path

from ..display import plural, size
from ..errors import LensError
from .repo import Repo, is_secret

# In characters. The whole has to fit on a Windows command line, which holds 32,767.
TASK_LIMIT, LIST_LIMIT, BODY_LIMIT = 2000, 1500, 20_000
_JOBS = {
    "review": "Review the changes below. Name real defects first, each with its file and line.",
    "log": "Below is the end of a test or build log. Find the first real failure and its cause.",
    "pr": "Draft a pull request for the changes below: a title, a summary and a changelog line.",
    "fix": "Carry out the task in the current folder, with as small an edit as will do. Use"
    " relative paths. You cannot run anything, so say which checks should be run.",
}
_REPORT = "End with a compact report: Changed files, Checks, Risks, Recommendation."
_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


@dataclass
class Brief:
    prompt: str
    cuts: list[str] = field(default_factory=list)  # what was left out, for the user

    @classmethod
    def of(cls, kind: str, task: str) -> "Brief":
        if len(task) > TASK_LIMIT:
            raise LensError(f"The task has {len(task):,} characters; the limit is {TASK_LIMIT:,}.")
        job = f"{_JOBS[kind]} {_REPORT}"
        return cls(f"{job}\n\nTask: {task}" if task else job)

    def add(self, name: str, data: bytes, limit: int = LIST_LIMIT) -> None:
        text = data.decode(errors="replace").rstrip()
        if len(text) > limit:
            self.cuts.append(
                f"The {name} was cut to its first {limit:,} of {len(text):,} characters."
            )
            text = f"{text[:limit]}\n[The rest was cut.]"
        self.prompt += f"\n\n<{name}>\n{text}\n</{name}>"

    def leave_out(self, names: list[str], what: str) -> None:
        if names:
            shown = ", ".join(names[:5]) + (", …" if len(names) > 5 else "")
            self.cuts.append(f"Left out {plural(len(names), 'file')} {what}: {shown}.")

    def add_changes(self, repo: Repo, ref: str | None, of_branch: bool) -> None:
        """What is not committed; with `ref` or `of_branch`, also the commits since it forked."""
        new = repo.files("--others")
        base = repo.base(ref) if ref else repo.base(*(_TRUNKS if of_branch else ()), "HEAD")
        if ref and not base:
            raise LensError(f"{ref!r} is no branch or commit that HEAD shares history with.")
        base = base or repo.git("hash-object", "-t", "tree", "--stdin").decode().strip()
        changed = repo.changed(base)
        secrets = sorted(filter(is_secret, {*changed, *new}))
        if len(secrets) == len({*changed, *new}):
            outside = " outside secret files" if secrets else ""
            raise LensError(
                f"{repo.path} has no changes{outside}."
                " For committed work, name the branch that it left with --base."
            )
        self.leave_out(secrets, "that may hold secrets")
        paths = ["--", ".", *(f":(exclude,literal){name}" for name in secrets)]
        self.add("status", repo.git("-c", "color.status=false", "status", "-sb", *paths))
        if of_branch:
            self.add("name-status", repo.diff("--name-status", base, *paths))
        self.add("stat", repo.diff("--stat", base, *paths))
        untracked = (_as_added(repo, name) for name in new if name not in secrets)
        self.add("diff", repo.diff(base, *paths) + b"".join(untracked), BODY_LIMIT)

    def add_log(self, path: Path) -> None:
        if is_secret(path.name) or is_secret(path.resolve().name):
            raise LensError(f"{path} may hold secrets, so it is not sent.")
        if not path.is_file() or not (length := path.stat().st_size):
            raise LensError(f"{path} is not a file, or is empty.")
        with path.open("rb") as file:
            file.seek(max(0, length - BODY_LIMIT))
            self.add("log", file.read(BODY_LIMIT), BODY_LIMIT)
        if length > BODY_LIMIT:
            self.cuts.append(f"The log was cut to its last {size(BODY_LIMIT)} of {size(length)}.")


def _as_added(repo: Repo, name: str) -> bytes:
    """An untracked file, which `git diff` does not show."""
    path = repo.path / name
    if not (repo.is_plain(name) and path.is_file()):
        return b""
    with path.open("rb") as file:
        data = file.read(4 * BODY_LIMIT)
    lines = [b"(binary)"] if b"\0" in data else [b"+" + line for line in data.splitlines()]
    return b"\n".join([f"--- /dev/null\n+++ b/{name}".encode(errors="replace"), *lines, b""])
