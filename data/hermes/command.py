"""Finding the user's `hermes` command, and running it for one profile."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import LensError
from .home import DEFAULT_PROFILE, Profile

# Hermes takes any other word after -p for something else, and runs its active profile.
_PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_GRACE_SECONDS = 5


class HermesNotFound(LensError):
    """There is no `hermes` command to run."""


class HermesTimedOut(LensError):
    """Hermes was stopped at the time limit."""


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        """Hermes's last words, which it prints on either stream."""
        lines = [line.strip() for line in f"{self.stdout}\n{self.stderr}".splitlines()]
        said = [line for line in lines if line and not line.startswith("session_id:")]
        return " ".join(said[-3:])[-400:] or f"it ended with status {self.status}"


def find_hermes(root: Path) -> Path:
    """The command on PATH, else where Hermes's installer puts it (cron has a short PATH)."""
    venv = root / "hermes-agent" / "venv"
    usual = (venv / "bin", venv / "Scripts", Path.home() / ".local" / "bin")
    found = shutil.which("hermes") or shutil.which("hermes", path=os.pathsep.join(map(str, usual)))
    if not found:
        raise HermesNotFound("The `hermes` command was not found. Put it on PATH and try again.")
    return Path(found).absolute()


def run_hermes(
    profile: Profile,
    words: Sequence[str],
    *,
    seconds: float | None,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
    check: bool = True,
) -> Finished:
    """Run `hermes -p PROFILE WORDS...` without a shell or a terminal.

    With `check`, a status other than 0 is an error in Hermes's own words.
    """
    if not _PROFILE_NAME.fullmatch(profile.name):
        raise LensError(f"Hermes cannot be started for a profile named {profile.name!r}.")
    root = profile.path if profile.name == DEFAULT_PROFILE else profile.path.parent.parent
    command = [str(find_hermes(root)), "-p", profile.name, *words]
    ours = {"HERMES_HOME": str(root), "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"}
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **ours, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except (OSError, ValueError) as error:
        raise LensError(f"Cannot start {command[0]}: {error}.") from error
    with process:
        try:
            stdout, stderr = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise HermesTimedOut(
                f"`hermes {words[0]}` did not finish in {seconds:g} seconds, and was stopped."
            ) from None
        finally:
            _stop(process)
    finished = Finished(process.returncode, stdout, stderr)
    if check and finished.status:
        raise LensError(f"`hermes {words[0]}` failed: {finished.complaint}")
    return finished


def _stop(process: "subprocess.Popen[str]") -> None:
    """Asked first, Hermes closes its session and its MCP servers."""
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
