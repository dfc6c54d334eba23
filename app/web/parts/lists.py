"""The top sessions with their context charts, and the cron jobs."""

import math

from ....data.display import count, job_state, moment, plural
from ....data.results.bill import TEXT_IS_GONE, CallRow, JobRow, SessionRow, summed
from ..source import Json, Source

MOST_SESSIONS, MOST_COLUMNS, MOST_JOBS = 10, 240, 200


def sessions(source: Source) -> Json:
    top = source.lens.sessions(source.scope, source.measure.sort, MOST_SESSIONS)
    return {
        "sessions": [_session(source, row) for row in top if row.tokens],
        "shown": {"cost": source.measure.worth.heading},
    }


def _session(source: Source, row: SessionRow) -> Json:
    names, calls = source.names, source.lens.session(row.ref).calls
    facts = [names.of(row.source, "source"), names.of(row.model, "model"), moment(row.started_at)]
    notes = [TEXT_IS_GONE] if row.is_archived else []
    if (step := math.ceil(len(calls) / MOST_COLUMNS) or 1) > 1:
        notes.append(f"Each column is the largest of {step} calls.")
    drawn = [
        max(calls[first : first + step], key=lambda call: call.prompt)
        for first in range(0, len(calls), step)
    ]
    largest = max((call.prompt for call in calls), default=0)
    return source.row(
        row,
        names.session(row),
        about=" · ".join([*filter(None, facts), plural(row.calls, "call")]),
        top=f"{count(largest, any(call.estimated for call in calls))} tokens",
        note=" ".join(notes),
    ) | {
        "command": None if names.redact else source.command("analyze", row.id),
        "context": [_call(source, call) for call in drawn],
    }


def _call(source: Source, call: CallRow) -> Json:
    worth = source.measure.worth
    words = [f"{count(call.prompt, call.estimated)} tokens sent", worth.with_unit(worth.show(call))]
    if call.compacted:
        words.append("just after a compression")
    if call.cache_loss:
        words.append("lost the cache")
    return {
        "amount": call.prompt,
        "parts": {category: tokens for category, tokens in call.context.items() if tokens},
        "shown": {"name": f"Call {call.index + 1:,}", "amount": ", ".join(words)},
    }


def cron(source: Source) -> Json:
    jobs = sorted(source.lens.jobs(source.scope), key=source.measure.rank, reverse=True)
    rows = [_job(source, job) for job in jobs[:MOST_JOBS]]
    if rest := jobs[MOST_JOBS:]:
        rows.append(source.row(summed(rest), plural(len(rest), "smaller one")))
    return {
        "jobs": rows,
        "shown": {"cost": source.measure.worth.heading, "about": f"{source.about}."},
    }


def _job(source: Source, job: JobRow) -> Json:
    measure = source.measure
    facts = [job_state(job.enabled, job.last_status, job.removed), plural(job.runs, "run")]
    if not job.agent:
        facts[1:] = ["a script that calls no model"]
    elif (each := measure.per_run(job)) is not None:
        facts.append(f"{measure.with_unit(measure.spell(each, measure.estimated(job)))} a run")
    if profile := source.profile_label(job.profile):
        facts.append(profile)
    name = source.names.of(job.name, "job", job.id)
    return source.row(job, name, facts=" · ".join(facts)) | {"runs": job.runs}
