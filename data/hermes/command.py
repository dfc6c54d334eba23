"""Finding the user's `hermes` command, and running it for one profile."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import LensError
from ..masking import masked
from .home import DEFAULT_PROFILE, Profile
from .secrets import known_secrets

# Hermes takes any other word after -p for something else, and runs its active profile.
_PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_GRACE_SECONDS = 5
# On stderr: `session_id:` after the answer, and `Session:` once a gateway has taken the question.
_SESSION = re.compile(r"(?m)^(?:session_id|Session): (\S+)")
_ENDED = re.compile(r"(?m)^session_id: ")
_HANDED_OVER = re.compile(r"(?m)^Session: (local-\w+)")


class HermesNotFound(LensError):
    """There is no `hermes` command to run."""


class HermesTimedOut(LensError):
    """Hermes did not finish within the time limit."""

    session: str | None = None  # of a run that goes on in the gateway


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def session(self) -> str | None:
        named: list[str] = _SESSION.findall(self.stderr)
        return named[-1] if named else None

    @property
    def saw_the_end(self) -> bool:
        """False also where the command lost its gateway, in which the run may go on."""
        return bool(_ENDED.search(self.stderr))

    @property
    def crashed_after_the_end(self) -> bool:
        """On schema 31 a native thread can crash Hermes as it exits, after it has answered."""
        return self.saw_the_end and self.status == -signal.SIGSEGV

    @property
    def complaint(self) -> str:
        """Hermes's last words, which it prints on either stream."""
        lines = [line.strip() for line in f"{self.stdout}\n{self.stderr}".splitlines()]
        said = [line for line in lines if line and not _SESSION.match(line)]
        return " ".join(said[-3:])[-400:] or f"it ended with status {self.status}"

    def safe_complaint(self, profile: Profile) -> str:
        """A provider's error may repeat the address or the key that it was sent."""
        known = known_secrets(profile)
        return Finished(
            self.status, masked(self.stdout, known), masked(self.stderr, known)
        ).complaint


def find_hermes(root: Path) -> Path:
    """The command on PATH, else where Hermes's installer puts it (cron has a short PATH)."""
    venv = root / "hermes-agent" / "venv"
    usual = (venv / "bin", venv / "Scripts", Path.home() / ".local" / "bin")
    found = shutil.which("hermes") or shutil.which("hermes", path=os.pathsep.join(map(str, usual)))
    if not found:
        raise HermesNotFound("The `hermes` command was not found. Put it on PATH and try again.")
    return Path(found).absolute()


def root_of(profile: Profile) -> Path:
    return profile.path if profile.own_name == DEFAULT_PROFILE else profile.path.parent.parent


def run_hermes(
    profile: Profile,
    words: Sequence[str],
    *,
    seconds: float | None,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
    check: bool = True,
    handed_over: bool = False,
) -> Finished:
    """Run `hermes -p PROFILE WORDS...` without a shell or a terminal.

    With `check`, a status other than 0 is an error in Hermes's own words. `handed_over` says that
    the work is known to be done by a gateway, which the time limit does not stop.
    """
    if not _PROFILE_NAME.fullmatch(profile.name):
        raise LensError(f"Hermes cannot be started for a profile named {profile.name!r}.")
    root = root_of(profile)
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
            start_new_session=True,  # so that `_stop` reaches Hermes behind a wrapper script
        )
    except (OSError, ValueError) as error:
        raise LensError(f"Cannot start {command[0]}: {error}.") from error
    with process:
        try:
            stdout, stderr = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as late:
            raise _timed_out(profile, words[0], late, handed_over) from None
        finally:
            _stop(process)
    finished = Finished(process.returncode, stdout, stderr)
    if check and finished.status:
        raise LensError(f"`hermes {words[0]}` failed: {finished.safe_complaint(profile)}")
    return finished


def _timed_out(
    profile: Profile, verb: str, late: subprocess.TimeoutExpired, handed_over: bool
) -> HermesTimedOut:
    opening = f"`hermes {verb}` did not finish in {late.timeout:g} seconds"
    taken = _HANDED_OVER.search(os.fsdecode(late.stderr or b""))
    if not (taken or handed_over):
        return HermesTimedOut(f"{opening}, and was stopped.")
    session = taken[1] if taken else None
    error = HermesTimedOut(
        f"{opening}. The run may go on in Hermes's gateway, and be billed. To end it, run"
        f" `hermes -p {profile.name} --resume {session or 'SESSION'}` and type /stop."
    )
    error.session = session
    return error


def _stop(process: "subprocess.Popen[str]") -> None:
    """Asked first, Hermes closes its session and its MCP servers."""
    if process.returncode is not None:
        return
    _signal(process, kill=False)
    try:
        process.communicate(timeout=_GRACE_SECONDS)  # its pipes close when all of it has ended
    except subprocess.TimeoutExpired:
        _signal(process, kill=True)


def _signal(process: "subprocess.Popen[str]", kill: bool) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(OSError):  # it has just ended
            os.killpg(process.pid, signal.SIGKILL if kill else signal.SIGTERM)
