"""What every part of the page is made from."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...data.display import one_line, plural
from ...data.lens import Lens
from ...data.results.bill import Headline, Measure, Row, Scope, ShownRow
from ..run import Run
from .names import Names

Json = dict[str, Any]

_ROW_KEYS = (
    "calls", "input", "cache_read", "cache_write", "output", "reasoning", "tokens", "usd", "basis"
)  # fmt: skip


def picked(whole: Json, *keys: str) -> Json:
    """A part takes keys from a command's JSON by name, so a new key cannot slip past --redact."""
    return {key: whole[key] for key in keys}


def options_of(run: Run) -> tuple[str, ...]:
    """Those of this run that a command on the page needs too, to find the same things."""
    chosen = [("since", run.since), ("until", run.until), ("profile", run.profile)]
    chosen += [("home", str(Path(it).expanduser().absolute())) for it in run.home_paths if it]
    options = [f"--{name}={value}" for name, value in chosen if value]
    return (*options, "--demo") if run.demo and not run.home_paths else tuple(options)


@dataclass
class Source:
    lens: Lens
    scope: Scope
    names: Names
    options: tuple[str, ...] = ()  # see `options_of`

    @cached_property
    def headline(self) -> Headline:
        return self.lens.headline(self.scope)

    @property
    def measure(self) -> Measure:
        return self.headline.measure

    @property
    def about(self) -> str:
        """Such as `Last 30 days, all profiles`."""
        name = self.scope.profile
        profile = self.names.of(name, "profile") if name else "all profiles"
        if self.lens.home.is_several and not name:
            profile += f" of {plural(len(self.lens.home.members), 'home')}"
        return f"{self.scope.window.label.capitalize()}, {profile}"

    def profile_label(self, name: str) -> str | None:
        """None where the page is about one profile."""
        if self.scope.profile or len(self.lens.home.profiles) == 1:
            return None
        return self.names.of(name, "profile") if self.names.redact else f"profile {one_line(name)}"

    def row(self, row: Row, name: str, **shown: str) -> Json:
        """A row as the commands give it, with its `amount` in the page's measure, and in words."""
        words = ShownRow(row)
        return picked(words.as_json(), *_ROW_KEYS) | {
            "name": name,
            "amount": round(self.measure.of(row), 6),
            "shown": {
                "share": words.share(self.headline.recorded, self.measure),
                "tokens": words.tokens,
                "cost": self.measure.worth.show(row),
                **shown,
            },
        }

    def command(self, *words: str, home: str | None = None) -> str:
        """With `home`, it is for that one of several homes."""
        options = list(self.options)
        if home or self.names.redact:
            options = [it for it in options if not it.startswith(("--home=", "--profile="))]
        if home and not self.names.redact:
            options.append(f"--home={home}")
        return shlex.join(["hermes-lens", *words, *options])
