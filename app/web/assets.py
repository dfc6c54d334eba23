"""The page's files. Both hosts load one plain script, so its modules are joined here."""

import re
from importlib.resources import files

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.M)
_EXPORT = re.compile(r"^export ", re.M)


def text(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def script(entry: str) -> str:
    """That module, after all that it imports. They share one scope, so their names must differ."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = text(f"js/{name}")
        for imported in _IMPORT.findall(source):
            if imported not in modules:
                add(imported)
        modules[name] = _EXPORT.sub("", _IMPORT.sub("", source))

    add(entry)
    return "\n".join(['(() => {\n"use strict";', *modules.values(), "})();\n"])
