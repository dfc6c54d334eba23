"""Reading a git repository without running anything that it names, and without its secrets."""

import os
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from ..errors import LensError

_SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".dev.vars", "*.tfvars", "*.tfstate", "*.tfstate.*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx", "id_rsa*", "id_e*sa*"),
    *("id_dsa*", "id_ed25519*", ".ssh", ".aws", ".gnupg", ".kube", ".secrets", "secrets"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials"),
    *("credentials", "auth.json", "*service?account*.json", "client_secret*.json"),
    *(f"{n}.{e}" for n in ("*secrets", "secret", "credentials") for e in ("json", "y*ml", "toml")),
)
# A repository's own settings could otherwise start a monitor, a diff tool or a converter.
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotepath=false")
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--relative")


def is_secret(name: str) -> bool:
    parts = PurePath(name.lower()).parts
    return any(fnmatchcase(part, pattern) for part in parts for pattern in _SECRETS)


@dataclass(frozen=True)
class Repo:
    """A work tree, or a folder of one. Names are relative to it."""

    path: Path

    def git(self, *words: str) -> bytes:
        try:
            done = subprocess.run(
                [*_GIT, *words], cwd=self.path, stdin=subprocess.DEVNULL, capture_output=True
            )
        except FileNotFoundError:
            raise LensError("Lanes need `git`, which was not found.") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise LensError(f"git cannot read {self.path}: {cause or done.returncode}")
        return done.stdout

    def diff(self, *words: str) -> bytes:
        return self.git(*_DIFF, *words)

    def files(self, *which: str) -> list[str]:
        """`which` is `--cached`, `--others` or both. Ignored files are never listed."""
        return _names(self.git("ls-files", "-z", "--exclude-standard", *which))

    def changed(self, base: str) -> list[str]:
        return _names(self.diff("-z", "--name-only", "--no-renames", base, "--"))

    def base(self, *refs: str) -> str | None:
        """Where HEAD left the first of `refs` that exists."""
        for ref in refs:
            try:
                return self.git("merge-base", "--end-of-options", ref, "HEAD").decode().strip()
            except LensError:
                continue
        return None

    def is_plain(self, name: str) -> bool:
        """False where the name is a link or lies behind one, and so may lead anywhere."""
        return (self.path / name).resolve() == self.path / name


def _names(listing: bytes) -> list[str]:
    return sorted({os.fsdecode(name) for name in listing.split(b"\0") if name})
