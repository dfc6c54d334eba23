"""Our settings file, and the Token Lens values in Hermes's config that stand in for it."""

import difflib
import io
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from . import paths
from .errors import LensError
from .files import YAML_LIMIT, parse_fault, read_bytes, read_yaml, write_atomic
from .hermes.config import Config
from .hermes.home import Home

Count = Annotated[int, Meta(ge=0, le=10**12)]
Positive = Annotated[int, Meta(ge=1, le=10**12)]
Rate = Annotated[float, Meta(ge=0, le=10_000)]
Limit = Annotated[float, Meta(gt=0, le=10**12)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars per million tokens. A cache rate that is left out equals `input`."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


class ProjectRule(Struct, frozen=True, forbid_unknown_fields=True):
    """Sessions whose title or folder holds `match`, in any letter case, belong to `name`."""

    name: Annotated[str, Meta(min_length=1)]
    match: Annotated[str, Meta(min_length=1)]


class Settings(Struct, frozen=True):
    format: Literal[1] = 1
    stale_hours: Limit = 48
    prices: dict[str, Price] = {}
    projects: tuple[ProjectRule, ...] = ()
    daily_usd: Limit | None = None
    monthly_usd: Limit | None = None
    daily_tokens: Positive | None = None
    monthly_tokens: Positive | None = None
    theme: Literal["dark", "light"] = "dark"
    # The ten keys of Token Lens, with its defaults.
    min_sessions: Count = 10
    detector_min_sessions: Count = 3
    refresh_every: Count = 5
    max_suggestions_shown: Count = 5
    score_threshold: Annotated[float, Meta(ge=0, le=10)] = 6
    evolve_rules: bool = True
    backfill_window_days: Annotated[int, Meta(ge=1, le=9999)] = 30
    meta_budget_tokens: Count = 50_000
    recorder_enabled: bool = True
    retention_days: Positive = 90


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
_TOKEN_LENS = "plugins.entries.token-lens"


def load_settings(home: Home | None, warnings: list[str]) -> Settings:
    """Our file over Hermes's Token Lens entry over the defaults. A bad key costs only itself."""
    values: dict[str, Any] = {}
    if home and (config := Config.mentioning(home.profiles[0], "token-lens")):
        entry = config.get(_TOKEN_LENS)
        values |= _checked(entry, f"{_TOKEN_LENS} in {config.path}", warnings)
    try:
        values |= _checked(read_yaml(paths.settings_file()), str(paths.settings_file()), warnings)
    except LensError as error:
        warnings.append(f"{error} Its settings are ignored.")
    return Settings(**values)


def save_settings(**changes: str | float | bool | None) -> None:
    """Set keys in our file, or remove them with None. Comments and other keys stay."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    path, yaml, text = paths.settings_file(), YAML(), io.BytesIO()
    if not isinstance(read_yaml(path), dict | None):
        raise LensError(f"{path} is not a list of `key: value` lines, so it was not changed.")
    old = read_bytes(path, YAML_LIMIT) or b""
    try:
        document = yaml.load(old) or yaml.load(old + b"\nformat: 1\n")
    except YAMLError as error:
        raise LensError(f"{path} cannot be edited: {parse_fault(error)}") from error
    for key, value in changes.items():
        for spelling in [name for name in document if _key(name) == key and name != key]:
            del document[spelling]
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
    yaml.dump(document, text)
    write_atomic(path, text.getvalue())


def _key(spelling: object) -> str:
    return str(spelling).strip().lower().replace("-", "_")


def _checked(document: object, where: str, warnings: list[str]) -> dict[str, Any]:
    if not isinstance(document, dict):
        if document is not None:
            warnings.append(f"{where} should hold `key: value` lines; it is ignored.")
        return {}
    values = {}
    for spelling, value in document.items():
        key = _key(spelling)
        if key not in _TYPES:
            near = "".join(f" Did you mean {k}?" for k in difflib.get_close_matches(key, _TYPES, 1))
            warnings.append(f"{where}: {spelling} is not a setting.{near}")
        elif value is not None:
            try:
                value = value.strip().lower() if isinstance(value, str) else value
                values[key] = msgspec.convert(value, _TYPES[key], strict=False)
            except msgspec.ValidationError as error:
                warnings.append(f"{where}: {key} is ignored. {error}.")
    return values
