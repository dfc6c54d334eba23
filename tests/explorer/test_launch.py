"""The command itself, in a pseudo-terminal."""

import os
import time

import pytest

Terminal = pytest.importorskip("tests.benchmarks.explorer", reason="no pseudo-terminal").Terminal


def wait_for(terminal, words):
    shown, end = b"", time.monotonic() + 120
    while words.encode() not in shown:
        assert time.monotonic() < end and terminal.process.poll() is None, shown[-2000:]
        shown += terminal.read(0.2)
    return shown.decode(errors="replace")


@pytest.mark.parametrize("wanted", [True, False])
def test_without_a_home_it_says_where_it_looked_and_offers_the_demo(tmp_path, wanted):
    terminal = Terminal([], (80, 24))
    try:
        assert f"Looked in: {tmp_path / 'home'}" in wait_for(terminal, "Open the demo now?")
        os.write(terminal.screen, b"\n" if wanted else b"n\n")
        if wanted:
            wait_for(terminal, "tool results")
            os.write(terminal.screen, b"q")
        while terminal.process.poll() is None:
            terminal.read(0.1)
        assert terminal.process.returncode == (0 if wanted else 1)
    finally:
        terminal.process.kill()
