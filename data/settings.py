"""Our settings file, and the Token Lens values in Hermes's config that stand in for it."""

import difflib
import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from . import paths
from .errors import LensError
from .files import YAML_LIMIT, parse_fault, read_bytes, read_yaml
from .hermes.config import Config
from .hermes.home import Home
from .hermes.places import Place, full_path
from .hermes.records import PAYMENTS, Payment
from .in_place import write_edited

Count = Annotated[int, Meta(ge=0, le=10**12)]
Positive = Annotated[int, Meta(ge=1, le=10**12)]
Rate = Annotated[float, Meta(ge=0, le=10_000)]
PathText = Annotated[str, Meta(min_length=1)]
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


class ProfileLimits(Struct, frozen=True, forbid_unknown_fields=True):
    """The budget of one profile."""

    daily_usd: Limit | None = None
    monthly_usd: Limit | None = None
    daily_tokens: Positive | None = None
    monthly_tokens: Positive | None = None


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
    # How a provider, host or model is paid, where the store cannot tell.
    routes: dict[str, Payment] = {}
    profile_limits: dict[str, ProfileLimits] = {}
    keep_history: bool = True
    plan_fees: dict[str, Limit] = {}  # dollars a month, by provider
    # The homes to look at where none is named: their paths, or a path under each one's name.
    homes: tuple[PathText, ...] | dict[str, PathText] = ()


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
_TOKEN_LENS = "plugins.entries.token-lens"
_NO_KEYS = "should hold `key: value` lines; it is ignored."
_PROFILE_LIMITS = "profile_limits"
_LIMITS = (*ProfileLimits.__struct_fields__, _PROFILE_LIMITS, "homes")  # a budget rests on these
_WORDS_OF_LIMITS = ("daily", "monthly", "budget", "limit")


class _Fault(NamedTuple):
    warning: str
    may_be_limit: bool = False


def load_settings(home: Home | None, warnings: list[str]) -> Settings:
    """Our file over Hermes's Token Lens entry over the defaults. A bad key costs only itself."""
    faults: list[_Fault] = []
    settings = _load(home, faults)
    warnings += [fault.warning for fault in faults]
    return settings


def listed_homes() -> list[Place]:
    """Those under `homes`. A relative path starts at the settings' folder."""
    homes, folder = _load(None, []).homes, paths.settings_file().parent
    named = homes.items() if isinstance(homes, dict) else (("", path) for path in homes)
    return [Place(full_path(folder / os.path.expanduser(path)), name) for name, path in named]  # noqa: PTH111


def limit_owner(home: Home, profile: str | None) -> str | None:
    """The name that a profile's limits are kept under. They hold in whichever home it is."""
    if profile is None or not home.is_several:
        return profile
    chosen = home.select(profile)
    if chosen != home.select(name := chosen[0].own_name):
        raise LensError(
            f"A limit goes by a profile's name, and other homes have a profile {name} too."
            f" To give each of them this limit, use --profile {name}."
        )
    return name


def ignored_limits(home: Home | None) -> list[str]:
    """The warnings about settings that are, or may hold, a limit of the budget."""
    faults: list[_Fault] = []
    _load(home, faults)
    return [fault.warning for fault in faults if fault.may_be_limit]


def _load(home: Home | None, faults: list[_Fault]) -> Settings:
    values: dict[str, Any] = {}
    if home and (config := Config.mentioning(home.profiles[0], "token-lens")):
        where = f"{_TOKEN_LENS} in {config.path}"
        if isinstance(entry := config.get(_TOKEN_LENS, {}), dict):
            # Token Lens has keys of its own, so an unknown one there is no misspelt limit.
            entry = {key: config.expand(value) for key, value in entry.items()}
            values |= _checked(entry, where, faults, is_ours=False)
        else:
            faults.append(_Fault(f"{where} {_NO_KEYS}"))
    path = paths.settings_file()
    try:
        document = read_yaml(path)
    except LensError as error:
        faults.append(_Fault(f"{error} Its settings are ignored.", True))
    except OSError as error:
        faults.append(_Fault(f"Cannot read {path}: {error.strerror}. It is ignored.", True))
    else:
        if isinstance(document, dict):
            values |= _checked(document, str(path), faults, is_ours=True)
        elif document is not None:
            faults.append(_Fault(f"{path} {_NO_KEYS}", True))
    return Settings(**values)


def save_settings(**changes: str | float | bool | None) -> None:
    """Set keys in our file, or remove them with None. Comments and other keys stay."""
    with _edited() as document:
        _set_keys(document, changes)


def save_limits(profile: str | None, limits: Mapping[str, float | None]) -> None:
    """Set or remove the limits of one profile, or with None those that hold for any."""
    if profile is None:
        save_settings(**limits)
        return
    with _edited() as document:
        spellings = (it for it in reversed(list(document)) if _key(it) == _PROFILE_LIMITS)
        profiles = _block(document, next(spellings, _PROFILE_LIMITS))
        name = next((it for it in profiles if str(it) == profile), profile)
        profiles[name] = _block(profiles, name)
        _set_keys(profiles[name], limits)
        if not profiles[name]:
            del profiles[name]
        _set_keys(document, {_PROFILE_LIMITS: profiles or None})


def _block(parent: dict[Any, Any], key: object) -> dict[Any, Any]:
    block = parent.get(key) or {}
    if not isinstance(block, dict):
        raise LensError(f"{key} in {paths.settings_file()} should hold `name: value` lines.")
    return block


def _set_keys(block: dict[Any, Any], changes: Mapping[str, object]) -> None:
    for key, value in changes.items():
        for spelling in [name for name in block if _key(name) == key and name != key]:
            del block[spelling]
        if value is None:
            block.pop(key, None)
        else:
            block[key] = value


def save_entries(name: str, **values: object) -> None:
    """Set one name's entry under each of these keys, or remove it with None."""
    from .hermes.providers import route_key

    with _edited() as document:
        for key, value in values.items():
            spelling = next((it for it in reversed(list(document)) if _key(it) == key), key)
            entries = _block(document, spelling)
            for old in [it for it in entries if route_key(str(it)) == route_key(name)]:
                del entries[old]
            if value is not None:
                entries[name] = value
            if entries:
                document[spelling] = entries
            else:
                document.pop(spelling, None)


@contextmanager
def _edited() -> Iterator[dict[Any, Any]]:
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
    yield document
    yaml.dump(document, text)
    write_edited(path, text.getvalue())


def _key(spelling: object) -> str:
    return str(spelling).strip().lower().replace("-", "_")


def _checked(
    document: dict[Any, Any], where: str, faults: list[_Fault], is_ours: bool
) -> dict[str, Any]:
    values = {}
    for spelling, value in document.items():
        key = _key(spelling)
        if key not in _TYPES:
            near = next(iter(difflib.get_close_matches(key, _TYPES, 1)), None)
            hint = f" Did you mean {near}?" if near else ""
            like_limit = near in _LIMITS if near else any(w in key for w in _WORDS_OF_LIMITS)
            warning = f"{where}: {spelling} is not a setting.{hint}"
            faults.append(_Fault(warning, is_ours and like_limit))
        elif value is not None:
            if key == "prices" and isinstance(value, dict):
                value = dict(_sound_prices(value, where, faults))
            elif key == "routes" and isinstance(value, dict):
                value = dict(_sound_routes(value, where, faults))
            elif key == _PROFILE_LIMITS and isinstance(value, dict):
                value = dict(_sound_limits(value, where, faults))
            elif key == "projects" and isinstance(value, list):
                value = list(_sound_rules(value, where, faults))
            elif key == "homes":
                value = _spelled_homes(value)
            elif isinstance(value, str):
                value = value.strip().lower()
            try:
                values[key] = msgspec.convert(value, _TYPES[key], strict=False)
            except msgspec.ValidationError as error:
                faults.append(_Fault(f"{where}: {key} is ignored. {error}.", key in _LIMITS))
    return values


def _spelled_homes(homes: object) -> object:
    """One path may stand alone, and YAML reads a name such as 2024 as a number."""
    if isinstance(homes, dict):
        return {str(name): path for name, path in homes.items()}
    return [homes] if isinstance(homes, str) else homes


def _sound_prices(
    prices: dict[Any, Any], where: str, faults: list[_Fault]
) -> Iterator[tuple[str, Price]]:
    for model, price in prices.items():
        try:
            yield str(model), msgspec.convert(price, Price, strict=False)
        except msgspec.ValidationError as error:
            faults.append(_Fault(f"{where}: {model} in prices is ignored. {error}."))


def _sound_routes(
    routes: dict[Any, Any], where: str, faults: list[_Fault]
) -> Iterator[tuple[str, str]]:
    for number, (name, spelling) in enumerate(routes.items(), 1):
        if str(name).strip() and (payment := _key(spelling)) in PAYMENTS:
            yield str(name), payment
        else:  # by its number, since a base URL may hold a key
            why = f"It needs a name, and one of {', '.join(PAYMENTS)}."
            faults.append(_Fault(f"{where}: entry {number} in routes is ignored. {why}"))


def _sound_limits(
    profiles: dict[Any, Any], where: str, faults: list[_Fault]
) -> Iterator[tuple[str, ProfileLimits]]:
    for name, written in profiles.items():
        place, sound = f"{where}: {name} in {_PROFILE_LIMITS}", {}
        if not isinstance(written, dict | None):
            faults.append(_Fault(f"{place} {_NO_KEYS}", True))
            continue
        for spelling, value in (written or {}).items():
            key = _key(spelling)
            try:
                limit = msgspec.convert({key: value}, ProfileLimits, strict=False)
                sound[key] = getattr(limit, key)
            except msgspec.ValidationError as error:
                faults.append(_Fault(f"{place}: {spelling} is ignored. {error}.", True))
        yield str(name), ProfileLimits(**sound)


def _sound_rules(rules: list[Any], where: str, faults: list[_Fault]) -> Iterator[ProjectRule]:
    for number, rule in enumerate(rules, 1):
        try:
            yield msgspec.convert(rule, ProjectRule, strict=False)
        except msgspec.ValidationError as error:
            faults.append(_Fault(f"{where}: rule {number} in projects is ignored. {error}."))
