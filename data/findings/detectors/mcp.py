"""MCP servers whose tools are described on every call and never called."""

from collections.abc import Iterator

from ...display import count, plural
from ...hermes.schemas import mcp_server
from ...ledger.views import Scope
from ...replay.categories import MCP_SCHEMAS
from ..book import Book, Detector, Draft, Stake, parts_of
from ..wording import set_keys

FEWEST_CALLS = 3  # that went by without it


def report(book: Book) -> Iterator[Draft]:
    servers = book.config.mcp_servers
    called = {mcp_server(tool, list(servers)) for tool in book.tools_called}
    revealed = {name for tools in book.context.revealed for name, _ in tools.servers}
    calls = sum(sheet.calls for sheet in book.history)
    if calls < FEWEST_CALLS or not any(sheet.calls for sheet in book.sheets):
        return
    for name, enabled in servers.items():
        if enabled and name not in called:
            stakes = book.stakes(MCP_SCHEMAS, name)
            # A revealed server with no stakes was not sent to the sessions in view.
            if stakes or name not in revealed:
                yield _draft(book, name, stakes)


def _draft(book: Book, name: str, stakes: list[Stake]) -> Draft:
    if parts := parts_of(stakes):
        sent = sum(part.count for part in parts)
        size = sum(part.size * part.count for part in parts) / (sent or 1)
        why = f"They add {count(size, True)} tokens to a call, and went with {sent:,} calls."
    else:
        why = (
            "Hermes does not store tool descriptions and no saved request shows this server,"
            " so its cost is not known. `hermes-lens recorder install` measures it."
        )
    settings, note = [f"mcp_servers.{name}.enabled=false"], f"each call described {name}"
    return Draft(
        subject=name,
        title=f'MCP server "{name}" is never called',
        why=f"None of its tools was used in {plural(len(book.history), 'session')}. {why}",
        stakes=[Stake(stake.sheet, stake.part, note=note) for stake in stakes],
        risk="low",
        risk_note="The agent cannot use this server until you switch it on again.",
        plan=set_keys(settings),
        prompt=f'I do not use the MCP server "{name}". Set mcp_servers.{name}.enabled to false'
        " in your config.yaml, change nothing else, and tell me what needs a restart.",
        settings=settings,
        watch=Scope(category=MCP_SCHEMAS, subject=name),
        sized=bool(stakes),
    )


DETECTOR = Detector("mcp", version=1, report=report)
