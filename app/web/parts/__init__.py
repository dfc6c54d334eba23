"""The page's data, in parts that can be asked for one by one.

A part that is named after a command has that command's JSON keys and figures. Beside them,
`shown` holds each figure in words, so that the page spells no figure itself.
"""

from collections.abc import Callable, Iterable
from importlib import import_module

from ....data.display import plural
from ....data.results import LensError
from ..source import Json, Source

# Each is a function of its own name in that module, which is imported only when it is needed.
PARTS = {
    "report": "report",
    "compare": "trend",
    "plan": "advice",
    "findings": "advice",
    "days": "days",
    "flame": "flame",
    "sessions": "lists",
    "cron": "lists",
}
NEED_FINDINGS = {"plan", "findings"}


def gathered(source: Source, parts: Iterable[str]) -> Json:
    data = {name: _part(source, name) for name in parts}
    warnings = list(dict.fromkeys(source.lens.warnings))
    if warnings and source.names.redact:
        left_out = f"Left out, since they may name files: {plural(len(warnings), 'warning')}."
        return data | {"warnings": [left_out]}
    return data | {"warnings": source.names.sentences(warnings)}


def _part(source: Source, name: str) -> Json:
    make: Callable[[Source], Json] = getattr(import_module(f".{PARTS[name]}", __name__), name)
    try:
        return make(source)
    except LensError as error:
        return {"error": source.names.sentence(str(error), "This could not be worked out.")}
