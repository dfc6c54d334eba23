"""The copy that a worker edits, and the plan that carries its edits over to the repository."""

import hashlib
import os
from pathlib import Path

from ..actions.plan import Held, Plan
from ..actions.quarantine import files_under
from ..actions.repo_file import repo_file
from ..display import plural, size
from ..errors import LensError
from ..files import MB
from . import WORKER
from .brief import Brief
from .repo import Repo, is_secret

FILE_LIMIT, COPY_LIMIT = 1 * MB, 200 * MB


class Workspace:
    """Holds no `.git`, secret, link, ignored file or large file."""

    def __init__(self, repo: Repo, folder: Path, brief: Brief) -> None:
        self.repo, self.folder = repo, folder
        names = repo.files("--cached", "--others")
        brief.leave_out(list(filter(is_secret, names)), "that may hold secrets")
        sizes = {
            name: (repo.path / name).stat().st_size
            for name in names
            if not is_secret(name) and repo.is_plain(name) and (repo.path / name).is_file()
        }
        large = [name for name, length in sizes.items() if length > FILE_LIMIT]
        brief.leave_out(large, f"over {size(FILE_LIMIT)}")
        if sum(length for length in sizes.values() if length <= FILE_LIMIT) > COPY_LIMIT:
            raise LensError(f"{repo.path} holds over {size(COPY_LIMIT)}. Name one of its folders.")
        self.copied: dict[str, bytes | None] = {}
        for name in sizes.keys() - large:
            data = (repo.path / name).read_bytes()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            self.copied[name] = _digest(data)

    def plan(self) -> Plan:
        plan = Plan("")
        names = {path.relative_to(self.folder).as_posix() for path in files_under(self.folder)}
        for name in sorted(names | self.copied.keys()):
            data = (self.folder / name).read_bytes() if name in names else None
            if _digest(data) == self.copied.get(name):
                continue
            why = f"{'edited' if name in self.copied else 'new'} in {self.repo.path}"
            if refusal := self._refusal(name, data):
                plan.held.append(Held(WORKER, name, refusal))
                continue
            change = repo_file(WORKER, self.repo.path, name, data or b"", why)
            if _digest(change.before) == self.copied.get(name):
                plan.changes.append(change)
            else:
                plan.held.append(change.held("Your file is not the one that the worker saw."))
        plan.title = f"Apply the worker's edits to {plural(len(plan.changes), 'file')}"
        return plan

    def _refusal(self, name: str, data: bytes | None) -> str | None:
        if data is None:
            return "The worker deleted it. Deleting is left to you."
        if is_secret(name) or ".git" in name.lower().split("/"):
            return "A worker may not write secrets or git's own files."
        if not self.repo.is_plain(name):
            return "It is a link, or lies behind one."
        if name not in self.copied and os.path.lexists(self.repo.path / name):
            return "It exists, and the worker was not shown it."
        return None


def _digest(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()
