"""The secrets that a profile holds, so that they are known where an error repeats one."""

import re
from contextlib import suppress
from functools import lru_cache

from ..errors import LensError
from ..files import YAML_LIMIT, read_bytes
from ..masking import secrets_in
from .home import Profile
from .variables import ENV_FILE

_COMMENT = re.compile(r"(?m)^[ \t]*#.*")


def known_secrets(profile: Profile) -> set[str]:
    found: set[str] = set()
    for name in ("config.yaml", ENV_FILE):
        with suppress(LensError):
            found |= _secrets_of(read_bytes(profile.path / name, YAML_LIMIT) or b"")
    return found


@lru_cache(maxsize=32)
def _secrets_of(data: bytes) -> set[str]:
    return secrets_in(_COMMENT.sub("", data.decode(errors="replace")))
