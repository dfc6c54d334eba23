"""Cron jobs: what each costs per run and over the window."""

from textual.app import ComposeResult
from textual.content import Content

from ..data.results.bill import JobRow, Measure, Scope, ShownRow, Totals, summed
from ..widgets.captions import Caption, counted, stat, stats_of
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns, cached, job_kind, job_status, number, schedule, weights
from ..widgets.paint import text
from ..widgets.pane import Pane
from .panel import ListScreen, Panel
from .sessions import SessionsPanel, SessionsScreen
from .view import View


def _per_run(measure: Measure) -> Column[JobRow]:
    def show(job: JobRow) -> str:
        return measure.spell(measure.per_run(job), measure.estimated(job))

    return Column("per run", show, lambda job: measure.per_run(job) or 0, 8)


class JobsPanel(Panel[JobRow]):
    def __init__(self, classes: str = "") -> None:
        super().__init__(
            lambda job: (job.profile, job.id),
            self._open,
            also=lambda job: job.id,
            heading="Cron jobs",
            classes=classes,
        )

    async def fill(self, view: View, totals: Totals) -> None:
        jobs = await self.host.ask(view.lens.jobs, view.scope)
        measure = view.measure.suited_to(totals)
        profile = Column[JobRow]("profile", lambda job: job.profile, None, 10, 8, "$muted")
        columns: Columns = [
            Column("Cron jobs", lambda job: job.name, width=18),
            *([profile] if len(view.profiles) > 1 else []),
            Column("state", lambda j: job_status(j.enabled, j.last_status, j.removed), drop=1),
            job_kind(lambda job: job.agent, drop=3),
            Column("schedule", lambda job: schedule(job.schedule), None, 12, 4, "$muted"),
            number("runs", lambda job: job.runs, drop=2),
            number("calls", lambda job: job.calls, drop=6),
            cached(drop=7),
            _per_run(measure),
            *weights(measure, other_drop=5),
            Bar(measure.of, drop=3),
        ]
        self.show(columns, jobs, "This home has no cron job.", measure.heading)

    def _open(self, job: JobRow) -> None:
        part = Scope(profile=job.profile, job=job.id)
        self.host.open(SessionsScreen(job.name, part, sort="last active"))


class CronScreen(ListScreen):
    ABOUT = (
        "Each job with its runs in the window. An agent job calls the model on every run; a "
        "script job (no_agent) never does, and costs nothing. Enter lists the runs."
    )
    FIGURES = {"whole bill": "What all jobs cost, as a share of everything in this window."}
    DEFAULT_CSS = "CronScreen #job { height: 2; }"
    HEADLINE = "All cron jobs"

    def __init__(self) -> None:
        self.jobs = JobsPanel(classes="leads")
        runs = SessionsPanel("Latest runs", sort="last active", classes="tall")
        super().__init__("Cron", Scope(source="cron"), self.jobs, runs)

    def compose_panels(self) -> ComposeResult:
        yield self.jobs
        yield Caption("This job", id="job")
        yield from self.panels[1:]

    async def facts(self, view: View, totals: Totals) -> list[Content]:
        cron = summed(await self.ask(view.lens.group, "job", view.scope))
        whole = await self.ask(view.lens.totals, view.scope)
        share = ShownRow(cron).share(whole, view.measure.suited_to(whole))
        part = stat(share, "of the whole bill")
        return (
            [*stats_of(cron), part, counted(cron.calls, "call")] if whole.tokens else stats_of(cron)
        )

    def on_pane_changed(self, event: Pane.Changed) -> None:
        job, lines = self.jobs.current, []
        if job:
            kind = "calls the model" if job.agent else "runs a script, without the model"
            facts = (schedule(job.schedule), kind, f"{job.profile}/{job.id}")
            lines = [[text(job.name, "bold"), *(text(fact, "$muted") for fact in facts)]]
            lines.append([text(job.last_error or "", "$error")])
        self.query_one("#job", Caption).show(*lines)
