"""What Hermes's record of a job's last run says is wrong with it, and what would help."""

import re
from typing import Literal, NamedTuple

from ..display import one_line
from .cron import Job

FaultKind = Literal["erroring", "blocked", "undelivered"]


class JobFault(NamedTuple):
    kind: FaultKind
    error: str  # Hermes's message, on one line
    advice: str
    passes: bool = False  # it may go away by itself


def _any_of(*texts: str) -> re.Pattern[str]:
    return re.compile("|".join(texts), re.IGNORECASE)


_ENVIRONMENTAL = _any_of(
    r"connection (?:refused|reset|error|aborted)|connect(?:ion)?error|econn",
    r"(?:could not|cannot|can't|failed to|unable to) (?:connect|resolve|reach)",
    r"no models? (?:is |are )?(?:currently )?loaded|not (?:loaded|running|available|reachable)",
    r"unreachable|unavailable|timed? ?out|name resolution|name or service not known|getaddrinfo",
    r"rate.?limit|flood control|too many requests|overloaded|no space left|bad gateway",
    r"(?:code|status|http|error)\W{0,3}(?:429|50[234]|529)\b",
)
# Hermes refuses such a job before it calls a model.
_REFUSED = _any_of(
    r"\[blocked_config|\[drift_skip|skipped to prevent unintended spend|blocked for safety",
    r"has no model configured|toolset resolution failed|^blocked: ",
)
# These come first: many of them also hold a word such as "timeout" or "unavailable".
_OWN_CAUSES = (
    (
        _any_of(r"script timed out", r"TimeoutExpired"),
        "Its own script ran past the time limit, and waiting will not help: make the script"
        " faster, or raise `cron.script_timeout_seconds`.",
    ),
    (
        _any_of(r"idle for \d+s \(limit", r"timed out \(inactivity\)"),
        "The run was inactive until Hermes stopped it: look at its last activity, or raise"
        " HERMES_CRON_TIMEOUT.",
    ),
    (
        _any_of(r"script not found", r"script path is not a file"),
        "Its script is missing: put it back, or give the job another.",
    ),
    (
        _any_of(r"produced empty response"),
        "The model gave no answer: check the job's model and its prompt.",
    ),
    (
        _any_of(r"failed to compute next run"),
        "It has no next run: check its schedule, and that Hermes has the croniter package.",
    ),
    (
        _any_of(
            r"(?:code|status|http|error)\W{0,3}40[12]\b|unauthorized|(?:invalid|incorrect).api.key",
            r"insufficient.(?:credits|quota|balance|funds)|credit balance",
        ),
        "A key was refused or its credit is used up, and waiting will not help: check the account.",
    ),
)
_INTERRUPTED = _any_of(r"interrupted by (?:gateway )?shutdown", r"gateway shutdown \(")


def fault_of(job: Job) -> JobFault | None:
    """A run that failed comes before the failure to deliver word of it."""
    error = one_line(job.last_error or "Hermes kept no message")
    has_failed = job.last_status == "error" or job.raw.get("state") == "error"
    if job.last_status == "blocked_config" or (has_failed and _REFUSED.search(error)):
        advice = "Hermes will refuse each run until that is fixed."
        return JobFault("blocked", re.sub(r"\[blocked_config[^\]]*\] *", "", error), advice)
    if has_failed:
        return _failure(error)
    if job.last_status == "delivery_failed" or job.last_delivery_error:
        return _failed_delivery(one_line(job.last_delivery_error or error))
    return None


def _failure(error: str) -> JobFault:
    for cause, advice in _OWN_CAUSES:
        if cause.search(error):
            return JobFault("erroring", error, advice)
    if _INTERRUPTED.search(error):
        advice = "Hermes was shut down during the run, so the next one should work."
        return JobFault("erroring", error, advice, passes=True)
    if _ENVIRONMENTAL.search(error):
        advice = "It looks environmental (like an outage): pause it until the service is back."
        return JobFault("erroring", error, advice, passes=True)
    return JobFault(
        "erroring",
        error,
        "It does not look environmental (like an outage): the job itself needs a fix.",
    )


def _failed_delivery(error: str) -> JobFault:
    if _ENVIRONMENTAL.search(error):
        advice = "The platform seems to have been out of reach: see whether the next one arrives."
        return JobFault("undelivered", error, advice, passes=True)
    return JobFault("undelivered", error, "Correct where it delivers to, or pause it.")
