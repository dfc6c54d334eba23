"""The text of the message under a table's cursor, beside the table on a wide terminal."""

from asyncio import sleep

from textual import work

from ..data.results import LensError
from ..data.results.bill import MessageRow
from ..widgets.pager import Pager
from .base import KEY_REPEAT, Hosted
from .message import passages


class Preview(Pager, Hosted):
    DEFAULT_CSS = "Preview { width: 40%; }"

    def __init__(self) -> None:
        super().__init__("Text", classes="wide")

    @work(group="preview", exclusive=True)
    async def follow(self, row: MessageRow | None) -> None:
        host = self.host
        if row is None or not self.display:
            return self.show()
        await sleep(KEY_REPEAT)
        try:
            return self.show(*passages(await host.ask(host.view.lens.read_message, row)))
        except LensError as error:
            return self.show((str(error), "$error"))
