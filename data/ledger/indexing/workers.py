"""Running batches of work on all cores, or in this process when they are few."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from typing import Self, TypeVar

from ...errors import LensError

T = TypeVar("T")
R = TypeVar("R")

BATCH = 100  # sessions
# Starting a process costs about as much as this many batches.
_WORTH_A_PROCESS = 4
_MOST_PROCESSES = 6


def batches(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + BATCH] for start in range(0, len(items), BATCH)]


class Workers:
    def __init__(self, parallel: bool) -> None:
        self._processes = min(_MOST_PROCESSES, os.cpu_count() or 1) if parallel else 1
        self._pool: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._pool:  # idle processes can end in their own time
            self._pool.shutdown(wait=failure is not None, cancel_futures=True)

    def expect(self, sessions: int, warm_up: Callable[[], object] = int) -> None:
        if sessions >= _WORTH_A_PROCESS * BATCH:
            self.start(warm_up)

    def start(self, warm_up: Callable[[], object]) -> None:
        """Early, so that the processes load meanwhile."""
        if not self._pool and self._processes > 1:
            import multiprocessing
            from concurrent.futures import ProcessPoolExecutor

            # A fork would inherit open SQLite connections and other threads' locks.
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self._processes, context, initializer=_begin)
            self.prepare(warm_up)

    def prepare(self, warm_up: Callable[[], object]) -> None:
        """Work for the processes, if there are any, while this one is busy."""
        if self._pool:
            with suppress(BrokenExecutor):  # `map` reports it
                for _ in range(self._processes):
                    self._pool.submit(warm_up)

    def call(self, work: Callable[[T], R], task: T) -> R:
        (result,) = self.map(work, [task])
        return result

    def map(self, work: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Results in order. Only a few are under way at a time, so memory stays flat."""
        if not self._pool:
            yield from map(work, tasks)
            return
        waiting: deque[Future[R]] = deque()
        try:
            for task in tasks:
                waiting.append(self._pool.submit(work, task))
                if len(waiting) > 4 * self._processes:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except BrokenExecutor as error:
            raise LensError("An indexing process was stopped. The next run resumes.") from error


def _begin() -> None:
    serve_parent()
    gc.disable()  # the work makes no cycles, and a worker lasts for one refresh


def serve_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    import multiprocessing.process

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # the work makes many objects and no cycles
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
