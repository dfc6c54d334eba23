"""MCP servers whose tools are described on every call and never called."""

from collections.abc import Iterator

from ...display import count, plural
from ...hermes.schemas import mcp_server
from ...ledger.views import Scope
from ...replay.categories import MCP_SCHEMAS
from ..book import Book, Detector, Draft, Stake, never_in_chats, parts_of
from ..wording import set_keys


def report(book: Book) -> Iterator[Draft]:
    servers = book.config.mcp_servers
    called = {mcp_server(tool, list(servers)) for tool in book.tools_called}
    revealed = {name for tools in book.context.revealed for name, _ in tools.servers}
    if not any(sheet.calls for sheet in book.sheets):
        return
    for name, enabled in servers.items():
        stakes = book.stakes(MCP_SCHEMAS, name)
        # A revealed server with no stakes was not sent to the sessions in view.
        is_sent = bool(stakes) or (enabled and name not in revealed)
        if is_sent and not (enabled and name in called):
            yield _draft(book, name, stakes)


def _draft(book: Book, name: str, stakes: list[Stake]) -> Draft:
    if stakes:
        sent = sum(part.count for part in parts_of(stakes))
        size = sum(part.size * part.count for part in parts_of(stakes)) / (sent or 1)
        why = f"They add {count(size, True)} tokens to a call, and were sent with {sent:,} calls."
    else:
        why = (
            "Hermes does not store tool descriptions and no saved request shows this server,"
            " so its cost is not known. `hermes-lens recorder install` measures it."
        )
    settings, note = [f"mcp_servers.{name}.enabled=false"], f"each call described {name}"
    offered = [sheet for sheet in book.history if not stakes or (MCP_SCHEMAS, name) in sheet.parts]
    job = book.toolsets_of_jobs.get(name)
    return Draft(
        subject=name,
        title=f'MCP server "{name}" is never called',
        why=f"None of its tools was used in {plural(len(offered), 'session')}. {why}",
        stakes=[Stake(stake.sheet, stake.part, note=note) for stake in stakes],
        risk="low",
        risk_note="The agent cannot use this server until you switch it on again.",
        plan=set_keys(settings),
        prompt=f'I do not use the MCP server "{name}". Set mcp_servers.{name}.enabled to false'
        " in your config.yaml, change nothing else, and tell me what needs a restart.",
        settings=settings,
        remedy=f'Switch off the MCP server "{name}"',
        watch=Scope(category=MCP_SCHEMAS, subject=name),
        sized=bool(stakes),
        grounds=never_in_chats(offered),
        contradiction=f'The job "{job.name}" asks for this server.' if job else "",
    )


DETECTOR = Detector("mcp", version=1, report=report)
