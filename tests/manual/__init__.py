"""The parts of the manual that are written from the program."""

from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
REWRITE = "uv run python -m tests.manual"
