"""`analyze`: one session's bill, its top wastes, and a prompt to paste."""

import click

from ..options import Command, Run, pass_run
from ..output import emit


@click.command(cls=Command, example="analyze 20261220_0915")
@click.argument("target", required=False, metavar="[SESSION|FILE|DIR]")
@pass_run
def analyze(run: Run, target: str | None) -> None:
    """One session's tokens, cost and top wastes."""
    from ...data.errors import LensError
    from ...data.findings.lookup import latest_session, named_session
    from ...data.ledger.views import Scope
    from ..rows import row_json

    ledger = run.ledger
    ref = (
        named_session(ledger, target, run.profile)
        if target
        else latest_session(ledger, run.profile)
    )
    if ref is None:
        raise LensError("No such session.")
    scope = Scope(session=ref)
    rows = [row_json(row) for row in ledger.group(scope, "category")]
    emit(run, {"totals": row_json(ledger.totals(scope)), "categories": rows}, lambda: [ref.id])


COMMANDS = [analyze]
