"""Setting keys in `config.yaml`."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import LensError
from ..hermes.home import Profile
from .file import WriteFile, about, saved_like, text_of
from .yaml_diff import yaml_diff
from .yaml_edit import Key, parse, set_keys, value_at

CONFIG_FILE = "config.yaml"


class SetConfig(WriteFile, frozen=True, kw_only=True, tag="config"):
    new: list[tuple[Key, Any]]
    old: list[tuple[Key, Any]]

    def hunks(self) -> Iterator[str]:
        old, new = (text_of(data, self.path) for data in (self.before or b"", self.after))
        return yaml_diff(old, new, [key for key, _ in self.new])

    def holds(self, data: bytes, applied: bool) -> bool:
        values = parse(text_of(data, self.path), self.path)
        return all(value_at(values, k) == v for k, v in (self.new if applied else self.old))

    def edit(self, data: bytes, applied: bool) -> bytes:
        text = set_keys(text_of(data, self.path), self.new if applied else self.old, self.path)
        return saved_like(data, text)


def set_config(profile: Profile, values: Mapping[Any, Any], why: str) -> SetConfig | None:
    """Set keys, each dotted or a tuple of names; the value None removes one.

    None if the file says so already. Raises LensError where it cannot be edited safely.
    """
    path = profile.path / CONFIG_FILE
    if os.environ.get("HERMES_MANAGED", "").strip() or (profile.path / ".managed").exists():
        raise LensError(f"A package manager owns {path}. Make the change in its configuration.")
    fields = about(profile, CONFIG_FILE)
    data = fields["before"] or b""
    text = text_of(data, path)
    current = parse(text, path)
    edits = _edits(values, current)
    new = [(key, value) for key, value in edits.items() if value_at(current, key) != value]
    if not new:
        return None
    return SetConfig(
        **fields,
        target=CONFIG_FILE,
        why=why,
        after=saved_like(data, set_keys(text, new, path)),
        new=new,
        old=[(key, value_at(current, key)) for key, _ in new],
    )


def _edits(values: Mapping[Any, Any], current: Mapping[Any, Any]) -> dict[Key, Any]:
    """The values as the file spells them, each under its tuple of names."""
    edits = {
        tuple(key.split(".")) if isinstance(key, str) else key: (
            list(value) if isinstance(value, tuple) else value
        )
        for key, value in values.items()
    }
    # `model` may be just the name, which then has to become a block.
    inner = {key[1]: edits[key] for key in edits if key[0] == "model" and len(key) == 2}
    if inner and isinstance(current.get("model"), str):
        edits = {key: value for key, value in edits.items() if key[0] != "model"}
        edits["model",] = {"default": current["model"]} | inner
    return edits
