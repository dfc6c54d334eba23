"""Asking the user's model from the Findings screen. The explorer stays usable while it answers."""

from textual.content import Content

from ...data.display import plain
from ...data.suggestions.round import carry_out, gate_of, prepare
from ...widgets.dialogs import Confirm
from .acting import ChangingScreen

_GROUP = "suggest"


def ask_the_model(screen: ChangingScreen) -> None:
    if any(worker.group == _GROUP and not worker.is_finished for worker in screen.app.workers):
        screen.tell("The model has been asked already. Its answer will be announced.")
    else:
        screen.app.run_worker(_ask(screen), group=_GROUP)


async def _ask(screen: ChangingScreen) -> None:
    view, app = screen.view, screen.app
    with screen.reporting():
        gate = await screen.ask(gate_of, view.ledger, view.scope)
        if gate.state == "locked":
            screen.tell(gate.why)
            return
        round = await screen.ask(prepare, view.ledger, view.scope, gate)
        refusal = "This is read-only." if view.read_only else ""
        refusal = "The demo has no model." if screen.shell.demo else refusal
        early = gate.why if gate.state == "not due" else ""
        body = "\n\n".join(filter(None, [refusal, early, round.terms, round.question]))
        dialog = Confirm("Ask your model?", Content(plain(body)), None if refusal else "Send")
        if await app.push_screen_wait(dialog):
            screen.tell("Asking the model…")
            outcome = await screen.ask(carry_out, view.ledger, round)
            screen.tell("\n".join([outcome.summary, *outcome.dropped[:3]]))
