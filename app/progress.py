"""A progress bar on stderr, shown only once there is something to wait for."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

    from ..data.results.bill import Progress


@contextmanager
def progress_bar(hidden: bool = False) -> "Iterator[Callable[[Progress], None]]":
    with ExitStack() as stack:

        @cache
        def start() -> "tuple[rich.progress.Progress, rich.progress.TaskID]":
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            return bar, bar.add_task("", visible=False)

        def show(progress: "Progress") -> None:
            if not hidden and sys.stderr.isatty():
                bar, task = start()
                bar.update(
                    task,
                    visible=True,
                    description=progress.step,
                    completed=progress.done,
                    total=progress.total,
                )

        yield show
