"""A generated Hermes 0.19 home: one developer's two months, billed as a provider would bill it."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import clock, paths
from ..hermes.home import Home, find_home
from .belongings import write_files
from .chats import chat
from .jobs import run_jobs
from .statement import write_statement
from .store import DemoStore
from .truth import TrueCall
from .work import review_code, work

_SEED = 19


@contextmanager
def demo_home() -> Iterator[Home]:
    """A home in a temporary folder. While it lasts, our own files are kept there too."""
    with tempfile.TemporaryDirectory(prefix="hermes-lens-", ignore_cleanup_errors=True) as folder:
        root = Path(folder) / "demo"
        generate(root)
        with environment(HERMES_LENS_DIR=str(Path(folder) / "lens"), HERMES_HOME=str(root)):
            yield find_home(root)


@contextmanager
def environment(**moved: str) -> Iterator[None]:
    """The environment, so that child processes stay inside the demo as well."""
    before = {name: os.environ[name] for name in moved if name in os.environ}
    os.environ.update(moved)
    try:
        yield
    finally:
        for name in moved:
            del os.environ[name]
        os.environ.update(before)


def generate(root: Path) -> list[TrueCall]:
    """Write the home and its statement, and give each call that it was billed for."""
    chance, now = random.Random(_SEED), clock.now()
    main, reviewer = (
        DemoStore(root, now, chance),
        DemoStore(root / "profiles" / "review", now, chance),
    )
    work(main)
    chat(main)
    review_code(reviewer)
    run_jobs(main)
    write_files(main, reviewer)
    main.save()
    reviewer.save()
    truth = main.truth + reviewer.truth
    write_statement(root / paths.DEMO_STATEMENT, truth, now)
    return truth
