"""The explorer's background work. Whatever goes wrong in it, the explorer stays open."""

from asyncio import Task, create_task
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.worker import Worker, WorkerCancelled, WorkerFailed
from textual.worker_manager import WorkerManager


class Work(WorkerManager):
    """Textual ends the app when a worker fails, and stops a screen's workers only after it has
    removed the screen's widgets. So an answer that arrives just as the user leaves would end it.
    """

    def __init__(self, app: App[Any], on_failure: Callable[[DOMNode, BaseException], None]) -> None:
        super().__init__(app)
        self._on_failure = on_failure
        self._watching: set[Task[None]] = set()  # the event loop holds its tasks weakly

    def add_worker(self, worker: Worker[Any], start: bool = True, exclusive: bool = True) -> None:
        worker.exit_on_error = False
        super().add_worker(worker, start, exclusive)
        if start:
            task = create_task(self._watch(worker))
            self._watching.add(task)
            task.add_done_callback(self._watching.discard)

    async def _watch(self, worker: Worker[Any]) -> None:
        try:
            with suppress(WorkerCancelled):
                await worker.wait()
        except WorkerFailed as failure:
            self._on_failure(worker.node, failure.error)
