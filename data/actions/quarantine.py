"""Moving a file or folder out of the home, into our quarantine."""

import errno
import filecmp
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from .. import display
from ..errors import LensError
from ..hermes.home import Profile
from .file import inside, remove_drafts
from .plan import Change, Changed, State


class Quarantine(Change, frozen=True, kw_only=True, tag="quarantine"):
    size: int
    fingerprint: str

    @property
    def path(self) -> Path:
        return self.place.path / self.target

    @property
    def detail(self) -> str:
        return f"move to the quarantine ({display.size(self.size)})"

    def state(self, vault: Path) -> State:
        if self._kept(vault).exists():
            return "applied"
        return "pending" if self.path.exists() else "changed"

    def shift(self, vault: Path, forward: bool) -> None:
        kept = self._kept(vault)
        if forward:
            if _linked(self.place, self.path) or _survey(self.path)[1] != self.fingerprint:
                raise Changed(f"{self.target} has changed since the preview.")
            for folder in {self.path.parent, *(file.parent for file in files_under(self.path))}:
                if not os.access(folder, os.W_OK):  # else a copy is made, and the original stays
                    raise LensError(f"{folder} is read-only.")
            _move(self.path, kept)
            return
        if not kept.exists():
            raise Changed(f"{self.target} is no longer in the quarantine.")
        for old in files_under(kept):
            there = self.path / old.relative_to(kept)
            if _linked(self.place, there) or (
                there.exists() and not filecmp.cmp(old, there, shallow=False)
            ):
                raise Changed(f"Something else is at {self.target} now. Ours stays in {kept}.")
        _move(kept, self.path)

    def tidy(self) -> None:
        remove_drafts(self.path)

    def _kept(self, vault: Path) -> Path:
        return vault / quote(self.profile, safe="") / self.target


def quarantine(profile: Profile, target: str, why: str) -> Quarantine:
    """Move a file or folder, named relative to the profile's home. Links are refused."""
    path = inside(profile, target)
    if _linked(profile, path) or any(file.is_symlink() for file in files_under(path)):
        raise LensError(f"{target} is, holds or lies behind a link.")
    if not path.exists():
        raise LensError(f"{path} does not exist.")
    size, fingerprint = _survey(path)
    return Quarantine(
        profile=profile.name,
        store=str(profile.store),
        target=target,
        why=why,
        size=size,
        fingerprint=fingerprint,
    )


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or all that a folder holds. A link counts as a file."""
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            yield from files_under(child)
    elif os.path.lexists(path):
        yield path


def _linked(profile: Profile, path: Path) -> bool:
    return path.resolve() != profile.path.resolve() / path.relative_to(profile.path)


def _survey(path: Path) -> tuple[int, str]:
    stats = [(str(file), file.lstat()) for file in files_under(path)]
    facts = [path.exists(), *((name, s.st_size, s.st_mtime_ns) for name, s in stats)]
    return sum(s.st_size for _, s in stats), hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _move(source: Path, target: Path) -> None:
    """At every moment each file is whole in one place or both, also across file systems."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not target.exists():
        try:
            source.rename(target)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        _copy(source, target)
    if source.is_dir():
        for child in sorted(source.iterdir()):
            _move(child, target / child.name)
        source.rmdir()
    else:
        source.unlink()


def _copy(source: Path, target: Path) -> None:
    """A whole copy appears in one step, with the mode, times and owner of the original."""
    draft = target.with_name(f".{target.name}.lens-tmp")
    try:
        if source.is_dir():
            shutil.copytree(source, draft, copy_function=_copy_file)
        else:
            _copy_file(source, draft)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            for old in (source, *source.rglob("*")):
                os.chown(draft / old.relative_to(source), old.stat().st_uid, old.stat().st_gid)
        draft.rename(target)
    finally:
        remove_drafts(target)


def _copy_file(source: str | Path, target: str | Path) -> None:
    try:
        with Path(source).open("rb") as old, Path(target).open("wb") as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.fsync(new.fileno())
        shutil.copystat(source, target)
    except OSError as error:  # copytree would go on, and list every such error
        raise LensError(f"Cannot copy {source} to {target}: {error.strerror}.") from error
