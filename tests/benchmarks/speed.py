"""Speed and memory on a large home, beside the floors and whichever peers are on PATH.

    uv run python -m tests.benchmarks.speed HOME [VOCABULARY]

It works on a copy of HOME. Times are medians of wall time, with the files in the page cache.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from operator import truediv
from pathlib import Path
from statistics import median, quantiles

from hermes_lens.data import clock, display, paths
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.replay import vocabulary
from hermes_lens.data.settings import Settings
from hermes_lens.data.whatif.answers import what_if
from tests.homes import Conversation, HomeBuilder, words

from .terminal import Terminal

LENS = [str(Path(sys.executable).with_name("hermes-lens")), "--since", "all"]
READ_ALL = """import sqlite3, sys
for _ in sqlite3.connect(sys.argv[1]).execute("SELECT * FROM messages"): pass"""
PEERS = (
    "hermes insights --days 3650",
    "ccusage hermes daily --offline --json",
    "hermesd --hermes-home {home} --snapshot --snapshot-format json",
    "agentburn --agent hermes --db {home}/state.db --days 3650 --no-color --no-cache",
    "tokscale models --client hermes --json --no-spinner",
)
KEYS = ["j"] * 6 + ["k", "\x1b[6~", "G", "g"]  # down, up, a page, the end, the top
WHAT_IFS = (
    "tool_output.max_bytes=8000",
    "compression.threshold=0.9",
    "model.default=openai/gpt-5.4-mini",
)


def show(name, value, unit="s", beside=None):
    ratio = f"  {value / beside[1]:.2f} x {beside[0]}" if beside and beside[1] else ""
    print(f"{name:<52}{value:9.3f} {unit:<2}{ratio}", flush=True)
    return value


def timed(work, times=5):
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return median(seconds)


def run(*command):
    """Returns the peak memory of its largest process, in megabytes."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_maxrss / 1000


def floors_and_peers(home):
    imports = timed(lambda: run(sys.executable, "-c", "import textual.app, sqlmodel"))
    show("floor: import Textual and SQLModel", imports)
    show(
        "floor: read every message",
        timed(lambda: run(sys.executable, "-c", READ_ALL, home / "state.db"), 3),
    )
    peers = {}
    for line in PEERS:
        command = [word.format(home=home) for word in line.split()]
        if shutil.which(command[0]):
            peers[command[0]] = show(f"peer: {command[0]}", timed(lambda c=command: run(*c), 3))
    return ("the import floor", imports), ("hermes insights", peers.get("hermes"))


def commands(home, floor, insights):
    show("--help", timed(lambda: run(*LENS, "--help"), 9), beside=floor)
    peaks, ours, theirs = [], [], []
    for _ in range(5):  # in turns, since a machine's speed drifts
        shutil.rmtree(paths.cache_dir(), ignore_errors=True)
        ours.append(timed(lambda: peaks.append(run(*LENS, "findings", "--json")), 1))
        theirs += [timed(lambda: run(*PEERS[0].split()), 1)] if insights[1] else []
    beside = f"{insights[0]}, run in turns", median(theirs or [0])
    show("cold index, with replay and findings", median(ours), beside=beside)
    if theirs:
        show(f"  {beside[0]}", beside[1])
        show("  the worst of those turns", max(map(truediv, ours, theirs)), "x")
    show("  peak memory of a process", max(peaks), "MB")
    cache = sum(path.stat().st_size for path in paths.cache_dir().rglob("*"))
    show("  our cache, of the store", 100 * cache / (home / "state.db").stat().st_size, "%")
    show("warm report", timed(lambda: run(*LENS, "report", "--json"), 9), beside=insights)
    show("warm findings", timed(lambda: run(*LENS, "findings", "--json")))
    show("whatif, as a command", timed(lambda: run(*LENS, "whatif", WHAT_IFS[0], "--json")))


def key_presses(terminal, count):
    seconds = []
    for key in islice(cycle(KEYS), count):
        terminal.drain(0.05)
        seconds.append(terminal.press(key, then="▸"))
    return 1000 * quantiles(seconds, n=20)[-1]


def explorer(floor):
    report = subprocess.run([*LENS, "report", "--json"], capture_output=True, check=True).stdout
    totals, firsts = display.count(json.loads(report)["totals"]["tokens"]), []
    for last in (False, False, False, False, True):
        shutil.rmtree(paths.cache_dir())
        terminal = Terminal(LENS)
        firsts.append(terminal.wait_for(totals) - terminal.started)
        if not last:
            terminal.quit()
    show("first screen with true totals, no cache", median(firsts), beside=floor)
    terminal.press("2", then="▸")
    show("key press to paint while indexing, 95th percentile", key_presses(terminal, 150), "ms")
    peak = terminal.peak_megabytes()
    run(*LENS, "findings", "--json")  # waits for the index
    terminal.drain(6)
    show("key press to paint, 95th percentile", key_presses(terminal, 150), "ms")
    before = terminal.cpu_seconds()
    terminal.drain(10)
    show("idle explorer, of one core", 10 * (terminal.cpu_seconds() - before), "%")
    show("peak memory of a process in the explorer", max(peak, terminal.peak_megabytes()), "MB")
    terminal.quit()


def in_process():
    """As the explorer does it, with its modules loaded."""
    ledger = Ledger(find_home(), Settings())
    largest = ledger.sessions(Scope(), "calls", 1)[0]
    show(
        "open the largest session",
        timed(lambda: (ledger.session(largest.ref), ledger.transcript(largest.ref))),
    )
    show(
        "the slowest what-if answer",
        max(timed(lambda c=c: what_if(ledger, Scope(), [c]), 3) for c in WHAT_IFS),
    )
    store = HomeBuilder(ledger.home.root)
    chat = Conversation(store, largest.id, clock.now(), largest.model, 50_000)
    with closing(sqlite3.connect(store.store)) as gateway:
        gateway.execute("SELECT 1 FROM sessions").fetchone()
        for name, refresh in (
            ("refresh after one new turn, in the explorer", ledger.take_new_turns),
            ("  with a check of every session", ledger.refresh),
        ):
            show(name, median(chat.user().answer() and timed(refresh, 1) for _ in range(9)))
        chat.user().answer()
        show(
            "report after one new turn, as a command",
            timed(lambda: run(*LENS, "report", "--json"), 1),
        )


def replay_growth(scratch):
    for calls in (500, 5000):
        home = HomeBuilder(scratch / f"calls{calls}")
        chat = home.session().user()
        for number in range(calls):
            chat.wait(20).tool("read_file", words(100), path=f"file{number}")
        ledger = Ledger(home.open(), Settings())

        def replay(ledger=ledger):
            ledger.path.unlink(missing_ok=True)
            ledger.session(ledger.sessions(Scope())[0].ref)

        show(f"index and open a session of {calls:,} calls", timed(replay))


def main(source, *vocabulary_file):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home = shutil.copytree(source, scratch / "home")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(HOME=name, HERMES_HOME=str(home), HERMES_LENS_DIR=str(scratch / "lens"))
        os.environ["TOKSCALE_PRICING_CACHE_ONLY"] = "1"
        for path in vocabulary_file:
            vocabulary.install(Path(path))
        floor, insights = floors_and_peers(home)
        commands(home, floor, insights)
        explorer(floor)
        in_process()
        replay_growth(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
