"""Asking for the price of a model that has none."""

from asyncio import to_thread
from dataclasses import replace
from functools import partial

from ..data.display import count, one_line
from ..data.results import LensError
from ..data.results.pricing import PAYMENTS
from ..widgets.dialogs import Menu, MenuChoice, Prompt
from .base import LensScreen

_ADVICE = (
    "Dollars per million tokens of input and of output, such as 1.40 4.40; a cache read and a"
    " cache write may follow. Or say how it is paid: plan, local or free."
)
_MOST_MODELS = 9  # each has a digit


async def ask_price(screen: LensScreen) -> None:
    view = screen.view
    models = (await to_thread(view.lens.unpriced, view.scope))[:_MOST_MODELS]

    def prompt(model: str | None) -> None:
        if model is not None:
            title = f"The price of {one_line(model)}"
            screen.app.push_screen(Prompt(title, _ADVICE, partial(_save, screen, model)))

    if not screen.is_active:
        return
    if not models:
        screen.tell("Every model in this window has a price.")
    elif len(models) == 1:
        prompt(models[0].name)
    else:
        choices = [
            MenuChoice(str(key), f"{it.name}: {count(it.unpriced_tokens)} tokens", it.name)
            for key, it in enumerate(models, 1)
        ]
        screen.app.push_screen(Menu("Price which model?", choices), prompt)


def _save(screen: LensScreen, model: str, words: str) -> None:
    lens = screen.view.lens
    try:
        if payment := next((it for it in PAYMENTS if it == words.strip().lower()), None):
            lens.set_payment(model, payment)
        else:
            lens.set_price(model, *_figures(words))
    except OSError as error:
        raise LensError(f"The price is not saved: {error}") from error
    screen.shell.change_view(replace(screen.view, settings=lens.settings))
    screen.shell.home_changed()


def _figures(words: str) -> list[float]:
    try:
        figures = [float(word.removeprefix("$")) for word in words.split()]
    except ValueError:
        figures = []
    if not 2 <= len(figures) <= 4:
        raise LensError("Type two to four numbers with spaces between them, such as 1.40 4.40.")
    return figures
