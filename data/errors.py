"""The errors that front ends show without a traceback."""

import shlex
from collections.abc import Mapping


class LensError(Exception):
    """A failure whose message names its cause and, where there is one, the way out."""


class NeedsOneHome(LensError):
    """Something that changes a home, or that is about one home alone, was asked of several."""

    @classmethod
    def among(cls, places: Mapping[str, object]) -> "NeedsOneHome":
        options = " or ".join(f"--home {shlex.quote(str(path))}" for path in places.values())
        return cls(
            f"This takes one home, and {len(places)} are open: {', '.join(places)}."
            f" Nothing was changed. Name just one, with {options}"
        )
