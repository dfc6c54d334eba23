"""One run of a lane, from gathering its input to the worker's answer."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import LensError
from ..hermes.home import Home, Profile
from ..hermes.worker import Answer, ask_worker
from . import LANE_OF
from .brief import Brief
from .repo import Repo
from .workspace import Workspace

READING_TURNS, EDITING_TURNS = 4, 20


@dataclass(frozen=True)
class Errand:
    kind: str
    task: str
    repo: Path
    log: Path | None
    base: str | None


@dataclass(frozen=True)
class Assignment:
    lane: Profile
    brief: Brief
    folder: Path
    workspace: Workspace | None

    def ask(self, turns: int | None, seconds: float) -> Answer:
        edits = self.workspace is not None
        turns = turns or (EDITING_TURNS if edits else READING_TURNS)
        return ask_worker(
            self.lane, self.brief.prompt, self.folder, edits=edits, turns=turns, seconds=seconds
        )


@contextmanager
def prepared(home: Home, job: Errand) -> Iterator[Assignment]:
    """Hermes never starts in the repository, whose context files would add to the input."""
    name = LANE_OF[job.kind]
    if name not in (profile.name for profile in home.profiles):
        raise LensError(f"There is no {name} lane. Run `hermes-lens lane create {name} --model M`.")
    repo, brief, workspace = Repo(job.repo), Brief.of(job.kind, job.task), None
    with tempfile.TemporaryDirectory(prefix="hermes-lens-", ignore_cleanup_errors=True) as scratch:
        # Named like the repository, so that the run is listed under that project.
        folder = Path(scratch).resolve() / (job.repo.name or "repo")
        folder.mkdir()
        if job.kind == "fix":
            workspace = Workspace(repo, folder, brief)
        elif job.log:
            brief.add_log(job.log if job.log.exists() else job.repo / job.log)
        else:
            brief.add_changes(repo, job.base, of_branch=job.kind == "pr")
        yield Assignment(home.profile(name), brief, folder, workspace)
