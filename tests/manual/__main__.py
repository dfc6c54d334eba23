"""Rewrite the generated parts of the manual: uv run python -m tests.manual"""

from pathlib import Path
from tempfile import TemporaryDirectory

from . import reference, walkthrough

reference.PAGE.write_text(reference.page(), encoding="utf-8")
with TemporaryDirectory() as folder:
    walkthrough.PAGE.write_text(walkthrough.page(Path(folder)), encoding="utf-8")
