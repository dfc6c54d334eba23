"""The command itself, in a pseudo-terminal."""

import os
import sys
from pathlib import Path

import pytest

pytest.importorskip("termios", reason="no pseudo-terminal")

from tests.benchmarks.terminal import Terminal


@pytest.mark.parametrize("wanted", [True, False])
def test_without_a_home_it_says_where_it_looked_and_offers_the_demo(tmp_path, wanted):
    terminal = Terminal([Path(sys.executable).with_name("hermes-lens")])
    try:
        terminal.wait_for(f"Looked in: {tmp_path / 'home'}")
        os.write(terminal.fd, b"\n" if wanted else b"n\n")
        if wanted:
            terminal.wait_for("tool results")
            terminal.quit()
        assert terminal.process.wait(60) == (0 if wanted else 1)
    finally:
        terminal.process.kill()
