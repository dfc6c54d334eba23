"""Speed and memory on a large home, beside the floors and whichever peers are on PATH.

    uv run python -m tests.benchmarks.speed HOME [VOCABULARY] [--only SECTION ...]

It works on a copy of HOME. Times are medians of wall time, with the files in the page cache.
"""

import argparse
import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from functools import cache
from itertools import cycle, islice
from operator import truediv
from pathlib import Path
from statistics import median, quantiles

from hermes_lens.data import clock, display, paths
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.replay import vocabulary
from hermes_lens.data.settings import Settings, save_settings
from hermes_lens.data.whatif.answers import what_if
from tests.homes import OPUS, Conversation, HomeBuilder, words
from tests.statements.exports import TrueCall, openrouter
from tests.web.api import Api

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
RARE_WORD = "quixotic"
# A report checks every session until the store has rested for a second. A warm one must not.
SETTLING_SECONDS = 1.1


def show(name, value, unit="s", beside=None):
    ratio = f"  {value / beside[1]:.2f} x {beside[0]}" if beside else ""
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


def in_turns(name, ours, peer_name, theirs, turns):
    """Each of the two gives its seconds. They take turns, since a machine's speed drifts."""
    own, peers = zip(*((ours(), theirs()) for _ in range(turns)), strict=True)
    show(name, median(own), beside=(peer_name, median(peers)))
    show(f"  {peer_name}, run in turns", median(peers))
    show("  the worst of those turns", max(map(truediv, own, peers)), "x")


def seconds_of(*command):
    return timed(lambda: run(*command), 1)


def drop_cache():
    """And the archive, so that the next run is like the very first."""
    shutil.rmtree(paths.cache_dir(), ignore_errors=True)
    for archive in paths.data_dir().glob(f"*/{paths.ARCHIVE}"):
        archive.unlink()


@cache
def import_floor():
    seconds = timed(lambda: run(sys.executable, "-c", "import textual.app, sqlmodel"))
    return "the import floor", show("floor: import Textual and SQLModel", seconds)


def floors(home):
    show("--help", timed(lambda: run(*LENS, "--help"), 9), beside=import_floor())
    read_all = timed(lambda: run(sys.executable, "-c", READ_ALL, home / "state.db"), 3)
    show("floor: read every message", read_all)
    for line in PEERS:
        command = [word.format(home=home) for word in line.split()]
        if shutil.which(command[0]):
            show(f"peer: {command[0]}", timed(lambda c=command: run(*c), 3))


def cold(home):
    def index():
        drop_cache()
        return seconds_of(*LENS, "findings", "--json")

    name, insights = "cold index, with replay and findings", PEERS[0].split()
    if shutil.which(insights[0]):
        in_turns(name, index, "hermes insights", lambda: seconds_of(*insights), 5)
    else:
        show(f"{name} (no hermes on PATH)", median(index() for _ in range(5)))


def archive(home):
    def index(keeps):
        drop_cache()
        save_settings(keep_history=keeps)
        return seconds_of(*LENS, "findings", "--json")

    in_turns("cold index", lambda: index(True), "one without the archive", lambda: index(False), 3)
    save_settings(keep_history=None)


def statement(home):
    path, now = home.parent / "activity.csv", clock.now()
    calls = (TrueCall(now - 2 * n, OPUS, n % 900, 9000, 70, n % 500, 0.01) for n in range(10**6))
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        for number, call in enumerate(calls):
            [row] = openrouter([call])
            rows.writerows([row.values()] if number else [row, row.values()])
    run(*LENS, "report", "--json")
    started = time.perf_counter()
    show("peak memory of reconcile, a million rows", run(*LENS, "reconcile", path), "MB")
    show("  its time", time.perf_counter() - started)


def memory(home):
    drop_cache()
    show("peak memory of a process in a cold findings", run(*LENS, "findings", "--json"), "MB")
    size = sum(path.stat().st_size for path in paths.cache_dir().rglob("*"))
    show("our cache, of the store", 100 * size / (home / "state.db").stat().st_size, "%")
    size = sum(path.stat().st_size for path in paths.data_dir().glob(f"*/{paths.ARCHIVE}"))
    show("the archive, of the store", 100 * size / (home / "state.db").stat().st_size, "%")


def warm(home):
    run(*LENS, "findings", "--json")
    report = "a warm report", show("warm report", timed(lambda: run(*LENS, "report", "--json"), 9))
    compare = timed(lambda: run(*LENS, "compare", "--since", "45d", "--json"))
    show("compare, 45 days against the 45 before", compare, beside=report)
    search = timed(lambda: run(*LENS, "search", RARE_WORD, "--json"), 3)
    show("search for a rare word", search, beside=report)
    show("warm plan", timed(lambda: run(*LENS, "plan", "--json"), 3))
    show("warm findings", timed(lambda: run(*LENS, "findings", "--json")))
    show("whatif, as a command", timed(lambda: run(*LENS, "whatif", WHAT_IFS[0], "--json")))


def web(home):
    page, report = home.parent / "bill.html", (*LENS, "report", "--json")
    run(*LENS, "findings", "--json")
    show("report --html", seconds_of(*LENS, "report", "--html", page))
    show("  its size", page.stat().st_size / 1e6, "MB")
    run(*LENS, "dashboard", "install", "--yes")
    api = Api(HomeBuilder(home))
    time.sleep(SETTLING_SECONDS)
    run(*report)

    def first_figures():
        return timed(lambda: api.data("report", since="all")["report"]["totals"], 1)

    name = "the tab's first figures, through its API"
    in_turns(name, first_figures, "a warm report", lambda: seconds_of(*report), 9)
    run(*LENS, "dashboard", "uninstall", "--yes")


@contextmanager
def longest_chat(ledger):
    """To add turns to, while the store is held open as a gateway holds it."""
    longest = ledger.sessions(Scope(), "calls", 1)[0]
    store = HomeBuilder(ledger.home.root)
    with closing(sqlite3.connect(store.store)) as gateway:
        gateway.execute("SELECT 1 FROM sessions").fetchone()
        yield Conversation(store, longest.id, clock.now(), longest.model, 50_000)


def turn(home):
    def after_a_turn():
        chat.user().tool("terminal", words(500), command="ls").answer()
        time.sleep(SETTLING_SECONDS)
        return seconds_of(*report)

    report = (*LENS, "report", "--json")
    run(*report)
    with longest_chat(Ledger(find_home(), Settings())) as chat:
        show("report after the first new turn", after_a_turn())  # it indexes the vocabulary
        name = "report after one new turn"
        in_turns(name, after_a_turn, "a warm report", lambda: seconds_of(*report), 9)


def key_presses(terminal, count):
    seconds = []
    for key in islice(cycle(KEYS), count):
        terminal.drain(0.05)
        seconds.append(terminal.press(key, then="▸"))
    return 1000 * quantiles(seconds, n=20)[-1]


def explorer(home):
    report = subprocess.run([*LENS, "report", "--json"], capture_output=True, check=True).stdout
    totals, firsts = display.count(json.loads(report)["totals"]["tokens"]), []
    for last in (False, False, False, False, True):
        drop_cache()
        terminal = Terminal(LENS)
        firsts.append(terminal.wait_for(totals) - terminal.started)
        if not last:
            terminal.quit()
    show("first screen with true totals, no cache", median(firsts), beside=import_floor())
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


def in_process(home):
    """As the explorer does it, with its modules loaded."""
    run(*LENS, "findings", "--json")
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
    with longest_chat(ledger) as chat:
        for name, refresh in (
            ("refresh after one new turn, in the explorer", ledger.take_new_turns),
            ("  with a check of every session", ledger.refresh),
        ):
            show(name, median(chat.user().answer() and timed(refresh, 1) for _ in range(9)))


def replay_growth(home):
    scratch = home.parent
    for calls in (500, 5000):
        built = HomeBuilder(scratch / f"calls{calls}")
        chat = built.session().user()
        for number in range(calls):
            chat.wait(20).tool("read_file", words(100), path=f"file{number}")
        ledger = Ledger(built.open(), Settings())

        def replay(ledger=ledger):
            ledger.path.unlink(missing_ok=True)
            ledger.session(ledger.sessions(Scope())[0].ref)

        show(f"index and open a session of {calls:,} calls", timed(replay))


SECTIONS = {
    "floors": floors,
    "cold": cold,
    "archive": archive,
    "memory": memory,
    "statement": statement,
    "warm": warm,
    "web": web,
    "explorer": explorer,
    "turn": turn,
    "in-process": in_process,
    "replay": replay_growth,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("home", type=Path)
    parser.add_argument("vocabulary", type=Path, nargs="?", help="o200k_base.tiktoken")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home = shutil.copytree(options.home, scratch / "home")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(HOME=name, HERMES_HOME=str(home), HERMES_LENS_DIR=str(scratch / "lens"))
        os.environ["TOKSCALE_PRICING_CACHE_ONLY"] = "1"
        if options.vocabulary:
            vocabulary.install(options.vocabulary)
        for section, measure in SECTIONS.items():
            if section in options.only:
                measure(home)


if __name__ == "__main__":
    main()
