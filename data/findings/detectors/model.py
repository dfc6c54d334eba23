"""Simple exchanges on a dear model."""

import shlex
from collections.abc import Iterator

from ...display import percent, plural
from ...ledger.views import Scope
from ..book import Book, Detector, Draft, Stake
from ..cheaper import Alternative, cheaper_than, is_dear
from ..sheet import Sheet
from ..wording import set_keys

LONGEST_REQUEST, LONGEST_ANSWER, FEWEST = 100, 80, 2
_NEARLY_ALL = 0.9  # of a model's spend, for it to stop being the default
_SMALL_TASK = 15  # tool calls


def report(book: Book) -> Iterator[Draft]:
    if not (book.has_patterns or book.single):
        return
    for name, sheets in sorted(_chats_by_model(book).items()):
        simple, bill = [sheet for sheet in sheets if _is_simple(sheet)], sheets[-1].bills[0]
        is_habit = book.single or len(simple) >= FEWEST
        if simple and is_habit and is_dear(book, bill) and (cheaper := cheaper_than(book, bill)):
            yield _draft(book, name, cheaper, simple, sheets)
        if name == book.config.model and not book.single and is_dear(book, bill):
            yield from _for_all_work(book, name, sheets)


def _chats_by_model(book: Book) -> dict[str, list[Sheet]]:
    """The paid conversations that the user held with one model throughout."""
    by_model: dict[str, list[Sheet]] = {}
    for sheet in book.sheets:
        is_paid = sheet.total.nano and not sheet.included
        if len(sheet.bills) == 1 and is_paid and not (sheet.job or sheet.is_delegate):
            by_model.setdefault(sheet.bills[0].model, []).append(sheet)
    return by_model


def _is_simple(sheet: Sheet) -> bool:
    """No tool or skill, and nothing long asked, thought or answered, from start to end."""
    shape = sheet.shape
    return (
        shape.answer > 0
        and not (shape.tools or shape.skills)
        and shape.turns >= sheet.calls
        and 0 < shape.longest_request <= LONGEST_REQUEST
        and shape.longest_answer <= LONGEST_ANSWER
    )


def _draft(
    book: Book, name: str, cheaper: Alternative, simple: list[Sheet], every: list[Sheet]
) -> Draft:
    costs = [cheaper.rates.cost(sheet.bills[0]) for sheet in simple]
    spent = sum(sheet.total.nano for sheet in simple)
    is_default = not book.single and book.config.model == name
    same_route = book.config.text("model.provider") in ("", "auto", cheaper.provider)
    mostly = is_default and same_route and spent >= _NEARLY_ALL * sum(s.total.nano for s in every)
    settings = [f"model.default={cheaper.name}"] if mostly else []
    choice = f"--model {shlex.quote(cheaper.name)}"
    if cheaper.provider not in ("", "auto", simple[0].bills[0].provider):
        choice += f" --provider {shlex.quote(cheaper.provider)}"
    hermes = shlex.join(["hermes", "-p", book.profile.own_name] if book.home else ["hermes"])
    plan = set_keys(settings) or [
        f"Ask quick questions with `{hermes} chat {choice}`, or open a new chat with"
        f" `/model {cheaper.name}`."
    ]
    if lane := _lane(book, every):
        plan.append(
            f"Short reviews and small fixes ran on it too. Give them a worker lane:"
            f" `hermes-lens lane create {lane} {choice}`."
        )
    reach = "which this profile already uses" if cheaper.proven else "from the same provider"
    return Draft(
        subject=name,
        title=f"{plural(len(simple), 'simple exchange')} ran on {name}",
        why="A short question got a short answer with no tool, and still paid for the whole system"
        f" prompt. On {cheaper.name}, {reach}, that costs {percent(sum(costs), spent, True)}"
        " as much.",
        stakes=[
            Stake(sheet, None, 1 - cost / sheet.total.nano, cheaper=True, note="a short answer")
            for sheet, cost in zip(simple, costs, strict=True)
        ],
        risk="medium" if mostly else "low",
        risk_note="A short question can be a hard one, and the cheaper model is weaker at those.",
        plan=plan,
        prompt=f"When I open a conversation with a quick question, answer it and remind me that"
        f" `/model {cheaper.name}` is cheaper for those.",
        settings=settings,
        remedy=f"Make {cheaper.name} the default model" if settings else "",
        watch=Scope(model=name),
    )


def _for_all_work(book: Book, name: str, sheets: list[Sheet]) -> Iterator[Draft]:
    """The last resort of a plan. Nothing in the home can tell whether it would do."""
    cheaper = cheaper_than(book, sheets[-1].bills[0])
    if not cheaper or book.config.text("model.provider") not in ("", "auto", cheaper.provider):
        return
    settings = [f"model.default={cheaper.name}"]
    shares = [1 - cheaper.rates.cost(sheet.bills[0]) / sheet.total.nano for sheet in sheets]
    yield Draft(
        subject=f"{name} for all work",
        title=f"All chats run on {name}, and {cheaper.name} is far cheaper",
        why="The saving is for the same work at the other model's prices.",
        stakes=[
            Stake(s, None, share, cheaper=True) for s, share in zip(sheets, shares, strict=True)
        ],
        risk="high",
        risk_note="The cheaper model is weaker at hard work, and may need more calls for it.",
        plan=set_keys(settings),
        prompt=f"In your config.yaml, set model.default to {cheaper.name}. Change nothing else.",
        settings=settings,
        remedy=f"Make {cheaper.name} the default model",
    )


def _lane(book: Book, sheets: list[Sheet]) -> str | None:
    """The first lane that the home lacks and that would have had work."""
    small = [sheet.shape for sheet in sheets if 0 < sheet.shape.tool_calls <= _SMALL_TASK]
    work = {
        "code-review": sum(shape.only_looks and "read_file" in shape.tools for shape in small),
        "code-worker": sum("patch" in shape.tools for shape in small),
    }
    there = {profile.name for profile in book.home.profiles} if book.home else set()
    return next((lane for lane, n in work.items() if n >= FEWEST and lane not in there), None)


DETECTOR = Detector("model", version=1, report=report, of_pattern=False)
