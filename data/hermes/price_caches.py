"""The price lists that Hermes has downloaded: that of models.dev, and OpenRouter's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Raw, Struct

from ..errors import LensError
from ..files import MB, read_bytes
from ..settings import Price
from .home import PRICE_FILES
from .providers import OPENROUTER

T = TypeVar("T")

MODELS_DEV_FILE, OPENROUTER_FILE = PRICE_FILES
_LIMIT = 100 * MB
# In the order of `Price`. OpenRouter's are dollars per token, as text.
_MODELS_DEV_KEYS = ("input", "output", "cache_read", "cache_write")
_OPENROUTER_KEYS = ("prompt", "completion", "input_cache_read", "input_cache_write")


class _Provider(Struct):
    models: dict[str, Raw] = {}


class _Model(Struct):
    cost: dict[str, Any] | None = None
    pricing: dict[str, Any] | None = None


class CachedList(NamedTuple):
    fetched_at: float
    prices: list[tuple[str, Price]]


class _File(NamedTuple):
    fetched_at: float
    entries: dict[str, Raw]
    faults: list[str]  # of the newer files that were passed over


class PriceCaches:
    """Each profile has its own files, and the newest sound one of each kind is read when needed."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def faults(self) -> list[str]:
        return [*self._models_dev.faults, *self._openrouter.faults]

    def lists_of(self, seller: str) -> Iterator[CachedList]:
        if seller == OPENROUTER:
            fetched_at, models, _ = self._openrouter
            # Hermes files each model a second time, without its vendor.
            models = {name: model for name, model in models.items() if "/" in name} or models
            yield CachedList(fetched_at, list(_prices(models)))
        fetched_at, providers, _ = self._models_dev
        if seller in providers and (provider := _decoded(providers[seller], _Provider)):
            yield CachedList(fetched_at, list(_prices(provider.models)))

    @cached_property
    def _models_dev(self) -> _File:
        return self._newest(MODELS_DEV_FILE)

    @cached_property
    def _openrouter(self) -> _File:
        return self._newest(OPENROUTER_FILE)

    def _newest(self, name: str) -> _File:
        files, faults = [], []
        for folder in self._folders:
            with suppress(OSError):
                files.append(((folder / name).stat().st_mtime, folder / name))
        for fetched_at, path in sorted(files, reverse=True):
            try:
                data = (read_bytes(path, _LIMIT) or b"").removeprefix(b"\xef\xbb\xbf")
            except LensError as error:
                faults.append(f"{error} Its prices are not used.")
                continue
            if (entries := _decoded(data, dict[str, Raw])) is not None:
                return _File(fetched_at, entries, faults)
            faults.append(f"{path} is damaged. Its prices are not used.")
        return _File(0, {}, faults)


def _decoded(data: bytes | Raw, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _prices(models: dict[str, Raw]) -> Iterator[tuple[str, Price]]:
    """An entry without a sound price, such as a router's -1, is passed over."""
    for name, data in models.items():
        model = _decoded(data, _Model) or _Model()
        with suppress(TypeError, ValueError, OverflowError, msgspec.ValidationError):
            if model.cost:
                yield name, _price([model.cost.get(key) for key in _MODELS_DEV_KEYS], 1)
            elif model.pricing:
                yield name, _price([model.pricing.get(key) for key in _OPENROUTER_KEYS], 1e6)


def _price(figures: list[Any], factor: float) -> Price:
    rates = [None if it is None else round(float(it) * factor, 9) for it in figures]
    rates[-1] = rates[-1] or None  # 0 means that a write costs nothing extra
    return msgspec.convert(dict(zip(Price.__struct_fields__, rates, strict=True)), Price)
