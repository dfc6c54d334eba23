"""Running a home's own script, on request."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..audit.script import EXPORT_SCRIPT
from ..errors import LensError
from ..hermes.cron import Job
from ..hermes.home import Profile
from ..hermes.secrets import known_secrets
from ..masking import masked

TIME_LIMIT = 60  # seconds
_SHOWN_CHARS = 8000
_READ_BYTES = 100_000  # more than is shown, so that the cut does not part a secret from its label


@dataclass(frozen=True)
class Ran:
    status: int | None  # None if it was stopped at the limit
    output: str  # its end, masked

    @property
    def ending(self) -> str:
        return (
            "Stopped at the time limit." if self.status is None else f"Exit status {self.status}."
        )

    @property
    def shown(self) -> str:
        return self.output.rstrip() or "It printed nothing."


@dataclass(frozen=True)
class Script:
    """A script of the user's own. What it does is outside the journal, and cannot be undone."""

    profile: Profile
    path: Path
    command: tuple[str, ...]

    @classmethod
    def of(cls, profile: Profile, job: Job | None) -> "Script":
        """A job's script, or the export script. Like Hermes, it runs none outside `scripts/`."""
        if job and not job.script:
            raise LensError(f"The job {job.id} has no script.")
        folder = (profile.path / "scripts").resolve()
        name = job.as_written("script") if job else Path(EXPORT_SCRIPT).name
        path = Path(os.path.realpath(folder / os.path.expanduser(name.replace("\0", ""))))  # noqa: PTH111
        if not path.is_relative_to(folder) or not path.is_file():
            raise LensError(f"There is no script {job.script if job else name} in {folder}.")
        python = shutil.which("python3") or sys.executable
        runner = "bash" if path.suffix.lower() in (".sh", ".bash") else python
        return cls(profile, path, (runner, str(path)))

    @property
    def warning(self) -> str:
        return f"This runs `{' '.join(self.command)}`. What it does cannot be undone from here."

    def run(self, seconds: float = TIME_LIMIT) -> Ran:
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                self.command,
                cwd=self.path.parent,
                env=os.environ | {"HERMES_HOME": str(self.profile.path)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status: int | None = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                _stop(process)
            output.seek(max(0, output.seek(0, os.SEEK_END) - _READ_BYTES))
            text = masked(output.read().decode(errors="replace"), known_secrets(self.profile))
            return Ran(status, text[-_SHOWN_CHARS:])


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform != "win32":
            os.killpg(process.pid, 9)  # with whatever it started
        process.kill()
        process.wait()
