"""Asking the user's model from the Findings screen. The explorer stays usable while it answers."""

from ..base import LensScreen

_GROUP = "suggest"


def ask_the_model(screen: LensScreen) -> None:
    if any(worker.group == _GROUP and not worker.is_finished for worker in screen.app.workers):
        screen.tell("The model has been asked already. Its answer will be announced.")
    else:
        screen.app.run_worker(_ask(screen), group=_GROUP)


async def _ask(screen: LensScreen) -> None:
    view = screen.view
    with screen.reporting() as lens:
        gate = await screen.ask(lens.suggestion_gate, view.scope)
        if gate.state == "locked":
            screen.tell(gate.why)
            return
        round = await screen.ask(lens.suggestion_round, gate, view.scope)
        early = gate.why if gate.state == "not due" else ""
        words = "\n\n".join(filter(None, [early, round.terms, round.question]))
        refusal = "The demo has no model." if screen.shell.demo else ""
        if await screen.confirmed("Ask your model?", words, "Send", refusal):
            screen.tell("Asking the model…")
            outcome = await screen.ask(lens.suggest, round)
            screen.tell("\n".join([outcome.summary, *outcome.dropped[:3]]))
