"""The explorer in a real pseudo-terminal, as seen from outside. Linux only."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$]*[A-Za-z]")


class Terminal:
    def __init__(self, command):
        self.fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.started = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), child)
        self.process = subprocess.Popen(
            command, env=os.environ | {"TERM": "xterm-256color"}, **streams
        )
        os.close(child)

    def wait_for(self, text, patience=180):
        """The moment at which `text` was painted."""
        seen, deadline = b"", time.monotonic() + patience
        while text.encode() not in ESCAPES.sub(b"", seen):
            if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"{text!r} was never painted")
            seen = seen[-200:] + os.read(self.fd, 1 << 16)
        return time.perf_counter()

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                os.read(self.fd, 1 << 16)

    def press(self, key, then):
        """Seconds from a key press until `then` is painted."""
        pressed = time.perf_counter()
        os.write(self.fd, key.encode())
        return self.wait_for(then) - pressed

    def family(self):
        """The explorer's process and all below it."""
        pids = [self.process.pid]
        for pid in pids:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                pids += map(int, children.read_text().split())
        return pids

    def cpu_seconds(self):
        fields = (
            Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            for pid in self.family()
        )
        return sum(int(f[11]) + int(f[12]) for f in fields) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self):
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self.family())
        return max(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) / 1000

    def quit(self):
        os.write(self.fd, b"q")
        try:
            while os.read(self.fd, 1 << 16):
                pass
        except OSError:  # the other end has closed
            self.process.wait()
        os.close(self.fd)
