"""How the work grows with the size of an action, and with the length of a chain of sessions.

    uv run python -m tests.benchmarks.growth [SIZE...]

It builds its own homes. Times are the CPU seconds of a whole command, its start included.
"""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from tests.actions.helpers import job
from tests.homes import MINI, NOW, NOW_ISO, HomeBuilder

LENS = str(Path(sys.executable).with_name("hermes-lens"))
SIZES = (2000, 20_000, 100_000)
OUTPUTS_FOR_EACH_SESSION = 10  # a chain is a tenth as long as the size


class Bench:
    def __init__(self, folder):
        self.home = HomeBuilder(folder / "home")
        self.env = os.environ | {
            "HERMES_HOME": str(self.home.path),
            "HERMES_LENS_DIR": str(folder / "lens"),
            "HERMES_LENS_NOW": NOW_ISO,
        }

    def seconds(self, *words, strike=None, when=None):
        """`strike` is a signal, sent as soon as `when()` holds."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        with subprocess.Popen([LENS, *words], env=self.env, stderr=subprocess.PIPE, **quiet) as run:
            while strike and run.poll() is None and not when():
                time.sleep(0.001)
            if strike:
                run.send_signal(strike)
            said = run.communicate()[1]
        assert bool(run.returncode) == bool(strike), said.decode()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cleaning(bench, size):
    bench.home.write("cron/jobs.json", {"jobs": [job("aaa")]})
    folder = bench.home.path / "cron/output/aaa"
    folder.mkdir(parents=True)
    moments = (datetime(2026, 1, 1) + timedelta(minutes=number) for number in range(size))
    files = [folder / f"{moment:%Y-%m-%d_%H-%M-%S}.md" for moment in moments]
    for file in files:
        file.write_text(file.stem)
    clean = ("clean", "disk", "--yes")

    def is_halfway():
        return not files[size // 2].exists()

    yield "`audit`", bench.seconds("audit")
    yield "`clean`, the preview", bench.seconds("clean", "disk", "--dry-run")
    yield "`clean`, applied", bench.seconds(*clean)
    yield "`history`", bench.seconds("history")
    yield "`undo`", bench.seconds("undo", "--yes")
    stopped = bench.seconds(*clean, strike=signal.SIGINT, when=is_halfway)
    yield "`clean`, with Ctrl-C halfway and the rollback", stopped
    bench.seconds(*clean, strike=signal.SIGKILL, when=is_halfway)
    yield "the next start after a kill halfway", bench.seconds("recorder", "status")
    assert all(file.exists() for file in files)
    bench.seconds(*clean)
    yield "`purge`", bench.seconds("purge", "--yes")


def listing(bench, size, chained):
    rows = [
        (f"s{number}", f"s{number - 1}" if chained and number else None, NOW - 60 * (size - number))
        for number in range(size)
    ]
    with closing(sqlite3.connect(bench.home.store)) as db, db:
        db.executemany(
            "INSERT INTO sessions (id, parent_session_id, started_at, ended_at, end_reason, source,"
            " model, api_call_count, input_tokens, output_tokens)"
            f" VALUES (?1, ?2, ?3, ?3 + 60, 'compression', 'cli', '{MINI}', 1, 900, 50)",
            rows,
        )
    kind = "each continuing the last" if chained else "unrelated"
    yield f"`sessions`, {kind}", bench.seconds("sessions", "--json", "--since", "all")


def table(heading, sizes, *trials):
    rows = {}
    for size in sizes:
        for trial in trials:
            with tempfile.TemporaryDirectory() as folder:
                for name, seconds in trial(Bench(Path(folder)), size):
                    rows.setdefault(name, []).append(f"{seconds:.1f}")
    print(f"| {heading} | {' | '.join(f'{size:,}' for size in sizes)} |")
    print(f"|---|{'---:|' * len(sizes)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def main(sizes):
    table("Cron outputs", sizes, cleaning)
    table(
        "Sessions, with no cache",
        [size // OUTPUTS_FOR_EACH_SESSION for size in sizes],
        lambda bench, size: listing(bench, size, chained=False),
        lambda bench, size: listing(bench, size, chained=True),
    )


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or SIZES)
