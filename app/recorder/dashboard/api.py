"""The tab's API. Hermes's dashboard loads this one file, and mounts `router` behind its log-in.

It starts the installed hermes-lens with one of a few fixed commands, and never through a shell.
A request waits a second at most, so a slow answer holds up nothing: the page asks again.
"""

import asyncio
import json
import os
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

Part = Literal["report", "compare", "plan", "findings", "days", "flame", "sessions", "cron"]
Json = dict[str, Any]

PLUGIN = Path(__file__).parents[1]
WAIT_SECONDS, LONGEST_SECONDS = 1, 900
_KEPT_SECONDS = 10  # an answer that nobody has come back for
_MOST_RUNNING, _MOST_ASKED = 2, 24
_SINCE = r"^(today|week|month|last-week|last-month|all|[1-9][0-9]{0,3}[hd])$"
_PROFILE = r"^\w[\w ./-]{0,127}$"
_MISSING = (
    "The dashboard cannot start hermes-lens ({cause}). Install it where the dashboard runs,"
    " and run `hermes-lens dashboard install` there."
)

router = APIRouter()
_places = threading.Semaphore(_MOST_RUNNING)
_jobs: dict[tuple[str, ...], "Job"] = {}


class Mark(BaseModel):
    verb: Literal["dismiss", "done", "restore"]
    id: str = Field(pattern=r"^[a-z]{1,20}-[0-9a-f]{5}$")
    since: str | None = Field(None, pattern=_SINCE)
    of: str | None = Field(None, pattern=_PROFILE)


@router.get("/data")
async def data(
    part: Annotated[list[Part], Query(max_length=8)],
    since: Annotated[str | None, Query(pattern=_SINCE)] = None,
    # Newer Hermes takes a query's `profile` for itself, and knows no profile called "all".
    of: Annotated[str | None, Query(pattern=_PROFILE)] = None,
) -> Json:
    return await _answer("page-data", *part, "--progress", *_choice(since, of))


@router.post("/mark")
async def mark(mark: Mark) -> Json:
    answer = await _answer(mark.verb, mark.id, *_choice(mark.since, mark.of))
    if "waiting" not in answer:
        _jobs.clear()  # what was asked before would show the finding as it was
    return answer


def _choice(since: str | None, profile: str | None) -> list[str]:
    chosen = {"since": since, "profile": profile}
    return [f"--{name}={value}" for name, value in chosen.items() if value]


async def _answer(*words: str) -> Json:
    now = time.monotonic()
    for key in [key for key, job in _jobs.items() if now - job.ended_at > _KEPT_SECONDS]:
        del _jobs[key]
    if words not in _jobs:
        if len(_jobs) >= _MOST_ASKED:
            return {"error": "hermes-lens is still busy with earlier requests. Try again later."}
        _jobs[words] = Job(words)
    job = _jobs[words]
    job.asked_at = now
    while job.answer is None and time.monotonic() - now < WAIT_SECONDS:
        await asyncio.sleep(0.02)
    if job.answer is None:
        return {"waiting": {"seconds": int(now - job.started_at), "progress": job.progress}}
    if _jobs.get(words) is job:
        del _jobs[words]
    return job.answer


class Job:
    """One run of hermes-lens, on a thread that does not keep the dashboard from stopping."""

    def __init__(self, words: tuple[str, ...]) -> None:
        self.answer: Json | None = None
        self.progress: Json | None = None
        self.started_at = self.asked_at = time.monotonic()
        self.ended_at = float("inf")
        threading.Thread(target=self._work, args=[words], daemon=True).start()

    def _work(self, words: tuple[str, ...]) -> None:
        with _places:
            try:
                if time.monotonic() - self.asked_at > _KEPT_SECONDS:  # the user has moved on
                    self.answer = {"error": "The request was dropped. Press Refresh."}
                else:
                    self.answer = self._run(words)
            except OSError as error:
                cause = f"{error.filename}: {error.strerror}" if error.filename else error
                self.answer = {"error": _MISSING.format(cause=cause)}
            except (ValueError, LookupError, TypeError) as error:
                self.answer = {"error": _MISSING.format(cause=f"{error!r}")}
        self.ended_at = time.monotonic()

    def _run(self, words: tuple[str, ...]) -> Json:
        link = json.loads((PLUGIN / "lens.json").read_bytes())
        command = [*link["command"], f"--home={PLUGIN.parents[1]}", *words, "--read-only", "--json"]
        with (
            tempfile.TemporaryFile() as printed,
            subprocess.Popen(
                command,
                env=os.environ | link["environment"],
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            limit = threading.Timer(LONGEST_SECONDS, process.kill)
            limit.daemon = True
            limit.start()
            said = [line.strip() for line in process.stderr or () if not self._is_progress(line)]
            process.wait()
            is_late = time.monotonic() - self.started_at > LONGEST_SECONDS
            limit.cancel()
            printed.seek(0)
            if not process.returncode:
                return dict(json.load(printed))
        if is_late:
            return {"error": f"hermes-lens did not answer in {LONGEST_SECONDS} seconds."}
        last = said[-1] if said else f"it ended with status {process.returncode}"
        errors = [line for line in said if line.startswith("Error: ")]
        return {"error": errors[-1][7:] if errors else _MISSING.format(cause=last)}

    def _is_progress(self, line: str) -> bool:
        with suppress(ValueError, LookupError, TypeError):
            self.progress = json.loads(line)["progress"]
            return True
        return False
