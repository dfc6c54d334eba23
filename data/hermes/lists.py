"""Lists of names, which `hermes config set` stores as text."""

import ast
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any


def entries_of(value: object) -> list[Any] | None:
    """A list, a list in JSON's or Python's spelling, or one name. None for anything else."""
    if value is None or isinstance(value, list):
        return list(value or ())
    if not isinstance(value, str):
        return None
    if not is_list_text(value):
        return [value] if value.strip() else []
    faults = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
    with suppress(*faults), warnings.catch_warnings(action="ignore"):
        if isinstance(parsed := ast.literal_eval(value.strip()), list):
            return list(map(str, parsed))
    return None


def is_list_text(value: object) -> bool:
    return isinstance(value, str) and value.strip().startswith("[")


def spellable(names: Iterable[str]) -> list[str]:
    """Those that `KEY=a,b` can name. An edit of their list leaves the others as they are."""
    return [name for name in names if not re.search(r"""[\[\]{},"']""", name)]
