"""`${VAR}` in a value of `config.yaml`, filled in as Hermes does."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import LensError
from ..files import YAML_LIMIT, read_bytes

ENV_FILE = ".env"

# Newer Hermes also takes `${env:VAR}`. None takes a default, as in `${VAR:-x}`.
_REFERENCE = re.compile(r"\$\{([^{}]+)\}")


def read_variables(folder: Path) -> dict[str, str]:
    """A profile's `.env` over the environment. May raise `LensError`."""
    import logging

    from dotenv import dotenv_values

    logging.getLogger("dotenv.main").disabled = True  # it would print about each odd line
    data = read_bytes(folder / ENV_FILE, YAML_LIMIT) or b""
    stated = dotenv_values(stream=io.StringIO(data.decode("utf-8-sig", "replace"), newline=None))
    return {**os.environ, **{name: value for name, value in stated.items() if value is not None}}


def variables_in(value: object) -> list[str]:
    """The names that a text, or a list of texts, refers to."""
    texts = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]
    return list(dict.fromkeys(_name(found) for t in texts for found in _REFERENCE.finditer(t)))


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """A variable that is not set stays as it was written."""
    return _REFERENCE.sub(lambda found: variables.get(_name(found), found[0]), text)


def spell_variables(names: list[str]) -> str:
    """For a message. A default that was written after a name may be a secret."""
    return ", ".join("${" + re.sub(r"(?s)(\W).+", r"\1…", name) + "}" for name in names)


def inherited_values(folder: Path) -> list[str]:
    """What a profile's config takes from our environment. It belongs in a cache's digest."""
    names: set[str] = set()
    for file in ("config.yaml", ENV_FILE):
        with suppress(LensError):
            data = read_bytes(folder / file, YAML_LIMIT) or b""
            names.update(name.partition(":-")[0] for name in variables_in(data.decode("latin-1")))
    return [ascii((name, os.environ[name])) for name in sorted(names & os.environ.keys())]


def _name(reference: re.Match[str]) -> str:
    return reference[1].strip().removeprefix("env:").strip()
