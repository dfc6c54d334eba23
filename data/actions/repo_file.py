"""Writing a file of the user's repository, which stands in for the profile's home."""

import stat
from pathlib import Path

from ..hermes.home import Profile
from .file import WriteFile, about


class RepoFile(WriteFile, frozen=True, kw_only=True, tag="repo-file"):
    def shift(self, vault: Path, forward: bool) -> None:
        """What is new in a home is owner-only; here it is as open as the repository."""
        super().shift(vault, forward)
        if forward and self.before is None:
            mode = stat.S_IMODE(self.place.path.stat().st_mode)
            self.path.chmod(mode & 0o664)
            for name in self.new_folders:
                (self.place.path / name).chmod(mode)


def repo_file(profile: str, repo: Path, file: str, content: bytes, why: str) -> RepoFile:
    return RepoFile(**about(Profile.at(profile, repo), file), target=file, why=why, after=content)
