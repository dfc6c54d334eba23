"""Rewrite the generated parts of the manual: uv run python -m tests.manual"""

from . import reference

reference.PAGE.write_text(reference.page(), encoding="utf-8")
