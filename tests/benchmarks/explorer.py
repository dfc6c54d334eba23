"""The explorer in a pseudo-terminal: its first screen, key press to paint, and its idle CPU.

    uv run python -m tests.benchmarks.explorer HOME [--cold] [--size 200x60]

A paint is the first byte that the terminal receives after a key. --cold starts without a cache,
so the keys are pressed while the home is indexed. Linux only.
"""

import argparse
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from statistics import median

COMMAND = [sys.executable, "-c", "from hermes_lens.app.cli import main; main()"]
TOTALS = re.compile(rb"\d[kMB]\x1b[^a-z]*m[^ ]* tokens")
PAGE_DOWN = "\x1b[6~"
# What is pressed, unmeasured, to get there; then the keys that are measured.
TRIALS = {
    "move in a list": ("2", ["j"] * 100),
    "page through it": ("", [PAGE_DOWN] * 40),
    "sort it": ("", ["s"] * 8),
    "type a filter": ("/", [*"the", *"\x7f" * 3] * 3),
    "open a session and leave it": ("\r", ["\r", "\x7f"] * 5),
    "move in its chart": ("\r", ["h", "l"] * 20),
    "move in the flame graph": ("4", [*"jlhjkk"] * 5),
}


class Terminal:
    def __init__(self, words, size):
        self.screen, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.process = subprocess.Popen(
            [*COMMAND, *words], stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        self.process_files = Path("/proc", str(self.process.pid))

    def read(self, timeout):
        ready, _, _ = select.select([self.screen], [], [], timeout)
        return os.read(self.screen, 1 << 16) if ready else b""

    def drain(self, quiet):
        end = time.perf_counter() + 4 * quiet + 1
        while self.read(quiet) and time.perf_counter() < end:
            pass

    def press(self, key, quiet):
        """Seconds to the paint; None for a key that changed nothing."""
        start = time.perf_counter()
        os.write(self.screen, key.encode())
        seconds = time.perf_counter() - start if self.read(2) else None
        self.drain(quiet)
        return seconds

    def cpu_seconds(self):
        fields = (self.process_files / "stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(words, size):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import textual.app, sqlmodel"], check=True)
    floor, start = time.perf_counter() - start, time.perf_counter()
    terminal, shown = Terminal(words, size), b""
    try:
        while not TOTALS.search(shown) and terminal.process.poll() is None:
            shown += terminal.read(1)
        first = time.perf_counter() - start
        print(f"first totals: {first:.2f} s, {first / floor:.2f}× the imports' {floor:.2f} s")
        terminal.drain(3)
        for name, (before, keys) in TRIALS.items():
            for key in before:
                terminal.press(key, 1.5)
            quiet = 0.08 if len(keys) > 20 else 0.6
            times = sorted(filter(None, (terminal.press(key, quiet) for key in keys)))
            typical, worst = median(times) * 1000, times[int(len(times) * 0.95)] * 1000
            print(f"{name}: median {typical:.0f} ms, 95th percentile {worst:.0f} ms")
        terminal.drain(2)
        used = terminal.cpu_seconds()
        time.sleep(10)
        print(f"idle: {(terminal.cpu_seconds() - used) / 10:.1%} of a core")
        peak = re.search(r"VmHWM:\s+(\d+)", (terminal.process_files / "status").read_text())
        print(f"peak memory: {int(peak[1]) / 1000:.0f} MB; load average {os.getloadavg()[0]:.1f}")
    finally:
        terminal.press("\x11", 0.5)
        terminal.process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--size", default="200x60")
    options = parser.parse_args()
    words = ["--home", options.home, "--since", "all"]
    with tempfile.TemporaryDirectory() as scratch:
        if options.cold:
            os.environ["HERMES_LENS_DIR"] = scratch
        else:
            subprocess.run([*COMMAND, "report", *words], check=True, capture_output=True)
        measure(words, tuple(map(int, options.size.split("x"))))


if __name__ == "__main__":
    main()
