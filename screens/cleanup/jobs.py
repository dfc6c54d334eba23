"""Cron jobs with their faults, and the scripts that keep a home tidy."""

from collections import Counter

from textual.binding import Binding
from textual.content import Content

from ...data.display import job_state
from ...data.results.audit import EXPORT_SCRIPT, Audit, AuditItem
from ...data.results.changes import SWEEP_JOB
from ...data.results.lines import JobLine, job_lines
from ...widgets.captions import stat
from ...widgets.columns import Column
from ...widgets.dialogs import Prompt
from ...widgets.figures import job_kind, job_status, schedule
from ...widgets.paint import phrase, text
from ..view import View
from .section import Contents, Section, profile_column


def _kinds(items: list[AuditItem]) -> Content:
    kinds = ("last run failed" if i.kind == "erroring" else i.kind.replace("_", " ") for i in items)
    return text(", ".join(dict.fromkeys(kinds)), "$warning")


class CronSection(Section[JobLine]):
    TITLE = "Cron"
    BINDINGS = [
        Binding(
            "enter", "open", "pause/resume", tooltip="Pause or resume the marked jobs, or this"
        ),
        Binding("x", "run", "run script", tooltip="Run this job's script to see its error"),
    ]

    def read(self, audit: Audit, view: View) -> Contents[JobLine]:
        lines = job_lines(audit)
        columns: list[Column[JobLine]] = [
            Column("Cron jobs", lambda line: line.job.name, width=18),
            *profile_column(view, lambda line: line.profile),
            Column("state", lambda line: job_status(line.job.enabled, line.job.last_status)),
            job_kind(lambda line: line.job.agent, drop=3),
            Column("schedule", lambda line: schedule(line.job.schedule), None, 12, 1, "$muted"),
            Column("fault", lambda line: _kinds(line.faults), width=18),
        ]
        states = Counter(job_state(line.job.enabled, line.job.last_status) for line in lines)
        facts = [stat(str(states[state]), state) for state in ("on", "failing", "paused")]
        return Contents(columns, lines, facts, "This home has no cron job.", len(audit.cron))

    def name_row(self, row: JobLine) -> tuple[str, str]:
        return row.profile, row.job.id

    def explain(self, row: JobLine) -> str:
        job = row.job
        paused = not job.enabled and job.paused_reason and f"Paused: {job.paused_reason}"
        about = "\n".join(item.why for item in row.faults) or paused or job.prompt or job.script
        return f"{row.profile}/{job.id}\n{about or ''}"

    def enter(self, row: JobLine) -> None:
        choice = self.choice(self.chosen)

        def pause(reason: str | None) -> None:
            if reason is not None:
                self.host.propose(
                    lambda lens, audit: lens.plan_cron(audit, choice, reason), "Pause"
                )

        if self.chosen[0].job.enabled:
            advice = "Why? Hermes keeps the reason with the job. Leave it empty to give the fault."
            self.app.push_screen(Prompt("Pause", advice, str.strip), pause)
        else:
            self.host.propose(
                lambda lens, audit: lens.plan_cron(audit, choice, resume=True), "Resume"
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "run":
            return bool(self.current and self.current.job.script)
        return super().check_action(action, parameters)

    def on_pane_changed(self) -> None:
        self.refresh_bindings()

    def action_run(self) -> None:
        if line := self.current:
            self.host.run_script(line.profile, line.job)


class ScriptSection(Section[AuditItem]):
    TITLE = "Script"
    MARKS = False
    BINDINGS = [Binding("enter", "open", "run/add", tooltip="Run the script, or add the job")]

    def read(self, audit: Audit, view: View) -> Contents[AuditItem]:
        owner = audit.profiles[0].name
        there = any(job.id == SWEEP_JOB for job in audit.jobs[owner])
        job = AuditItem(
            kind="added" if there else "offered",
            profile=owner,
            target=SWEEP_JOB,
            why="A job that calls no model and runs `hermes-lens clean sessions --yes --quiet`:"
            " the safe way to keep stale sessions closed.",
        )

        def verdict(item: AuditItem) -> Content:
            style = "$warning" if item.kind == "closes_by_start" else ""
            return text(item.kind.replace("_", " "), style)

        columns: list[Column[AuditItem]] = [
            Column("Scripts", lambda item: item.target, width=32),
            *profile_column(view, lambda item: item.profile),
            Column("state", verdict, width=15),
            Column("why", lambda item: phrase(item.why, "$muted"), width=14, drop=3),
        ]
        facts = [] if audit.script else [text(f"This home has no {EXPORT_SCRIPT}.", "$muted")]
        facts += [text(f"{'A' if there else 'No'} job keeps stale sessions closed.")]
        faults = sum(item.kind == "closes_by_start" for item in audit.script)
        return Contents(columns, [*audit.script, job], facts[::-1], "", faults)

    def name_row(self, row: AuditItem) -> tuple[str, str]:
        return row.profile, row.target

    def explain(self, row: AuditItem) -> str:
        return row.why

    def enter(self, row: AuditItem) -> None:
        if row.target == SWEEP_JOB:
            self.host.propose(lambda lens, _: lens.plan_sweep(), "Add")
        else:
            self.host.run_script(row.profile)
