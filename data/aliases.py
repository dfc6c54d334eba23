"""Keeps the imports of earlier releases working. Nothing in the project uses these names."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_PACKAGE = __name__.rpartition(".")[0]

# A module that moved, or one name in a module, and where it is now. Both are inside `data`.
MOVED = {
    "hermes.keys": "whatif.keys",
    "ledger.follow": "ledger.indexing.follower",
    "ledger.knobs": "whatif.knobs",
    "ledger.whatif": "whatif.answers",
    "audit.audit:Usage": "audit.audit:DiskUse",
    "audit.item:Item": "audit.item:AuditItem",
    "audit.memory:Entry": "audit.memory:MemoryEntry",
    "findings.board:Entry": "findings.board:BoardEntry",
    "replay.rules:Entry": "replay.rules:RuleEntry",
}
_OLD_MODULES = {f"{_PACKAGE}.{old.partition(':')[0]}" for old in MOVED}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def _find_moved(module: str, name: str) -> Any:
    old = module.removeprefix(f"{_PACKAGE}.")
    new = MOVED.get(f"{old}:{name}") or MOVED.get(old)
    if new is None or name.startswith("__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new_module, _, new_name = new.partition(":")
    return getattr(import_module(f"{_PACKAGE}.{new_module}"), new_name or name)


class _Finder:
    """Gives each old module, whether its file is still there or not, a way to its moved names."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _OLD_MODULES:
            return None
        remaining = PathFinder.find_spec(name, path)
        loader: Any = _Loader(remaining)
        spec = ModuleSpec(name, loader, origin=remaining.origin if remaining else None)
        spec.has_location = remaining is not None
        return spec


class _Loader:
    def __init__(self, remaining: ModuleSpec | None) -> None:
        self._file_loader = remaining.loader if remaining else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: _find_moved(module.__name__, name)
        if self._file_loader:
            self._file_loader.exec_module(module)
