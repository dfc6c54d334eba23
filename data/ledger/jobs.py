"""Cron jobs beside what their runs cost."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ..hermes.copies import counted_under, store_owners
from ..hermes.cron import read_jobs
from ..hermes.cron_runs import count_runs
from ..hermes.home import Profile, is_chosen
from .queries import measure_in
from .selecting import Select, window_of
from .views import JobRow, Scope


def job_rows(
    db: sqlite3.Connection,
    scope: Scope,
    profiles: Sequence[Profile],
    warnings: list[str],
    among: Sequence[Profile] = (),
) -> list[JobRow]:
    """A run's delegates and continuations count toward its job, but not as runs.

    `among` are all profiles of the home. Those that share a store have their runs under one.
    """
    linked = {name: owner.name for name, owner in store_owners(among).items()}
    select = Select(replace(scope, profile=counted_under(among, scope.profile)))
    select.tests.append("n.job IS NOT NULL")
    columns = "n.profile, n.job, count(DISTINCT iif(n.parent IS NULL, n.key, NULL))"
    rows = {
        (owner, id): spent.row(JobRow, name=id, id=id, profile=owner, runs=runs, removed=True)
        for spent, (owner, id, runs) in select.sums(db, columns, "GROUP BY n.profile, n.job")
    }
    for profile in sorted(profiles, key=lambda it: it.name in linked):
        jobs = read_jobs(profile, warnings)
        ran = count_runs(profile, window_of(scope)) if any(not job.agent for job in jobs) else {}
        for job in jobs:
            counted = linked.get(profile.name, profile.name), job.id
            if counted in rows and rows[counted].removed:
                rows[profile.name, job.id] = replace(rows.pop(counted), profile=profile.name)
            row = rows.setdefault((profile.name, job.id), JobRow(id=job.id, profile=profile.name))
            row.name, row.agent, row.enabled, row.removed = job.name, job.agent, job.enabled, False
            row.schedule, row.last_status, row.last_error = (
                job.schedule,
                job.last_status,
                job.last_error,
            )
            if not job.agent:
                row.runs = max(row.runs, ran.get(job.id, 0))
                if not row.tokens:
                    row.usd, row.usd_basis = 0.0, "billed"  # a script calls no model
    rank = measure_in(db, scope).rank
    shown = [row for row in rows.values() if is_chosen(row.profile, scope.profile)]
    return sorted(shown, key=lambda row: (*rank(row), row.runs), reverse=True)
