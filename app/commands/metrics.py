"""`metrics`: the bill as counters, for node_exporter's textfile collector."""

from dataclasses import asdict
from pathlib import Path

import click

from ...data.lens import Lens
from ...data.results import LensError
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="metrics --output /var/lib/node_exporter/hermes.prom")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Replace this file in one step, and print nothing.",
)
@pass_run
def metrics(run: Run, output: Path | None) -> None:
    """Tokens and cost over all time, by profile, source and model, as Prometheus text."""
    if run.csv or run.markdown:
        raise click.UsageError("Metrics are not a table. Leave that option out, or use --json.")
    if run.since not in (None, "all") or run.until:
        run.warnings.append("Metrics cover all time, so --since and --until are ignored.")
    try:
        lens = run.read()
        found = lens.metrics()
    except LensError:
        if output:
            Lens.mark_metrics_unread(output)
        raise
    text = lens.metrics_text(found)
    if output:
        lens.write_metrics(output, found)
    emit(run, {"series": list(map(asdict, found.series)), "text": text}, [])
    if not (output or run.json):
        click.echo(text.encode(), nl=False)  # as bytes: the format is UTF-8 with bare line feeds
