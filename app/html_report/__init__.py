"""The bill as one self-contained page: an overview, and a flame graph to zoom into."""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from ...data.display import moment, one_line
from ...data.lens import Lens
from ...data.results import LensError
from ...data.results.bill import TOKENS, Scope, now
from ...data.results.flame import BY_CATEGORY, BY_SOURCE
from ...data.results.home import Ledger
from .flame import outline
from .names import Names
from .overview import Overview


def save(path: Path, ledger: Lens | Ledger, scope: Scope, redact: bool) -> None:
    of_hermes = path.exists() and ledger.home.holds(path)
    if of_hermes and path.suffix.lower() not in (".html", ".htm"):
        raise LensError(f"{path} is a file of the Hermes home. Name another.")
    page = render(ledger, scope, redact)
    try:
        path.write_bytes(page.encode())
    except OSError as error:
        raise LensError(f"Cannot write {path}: {error.strerror}.") from error


def render(ledger: Lens | Ledger, scope: Scope, redact: bool) -> str:
    lens = _steady(ledger)
    names, script = Names(redact), _asset("flame.js")
    overview = Overview(lens, scope, names)
    profile = f"profile {names.of(scope.profile, 'profile')}" if scope.profile else "all profiles"
    trees = {
        "category": outline(lens, scope, BY_CATEGORY, names),
        "source": outline(lens, scope, BY_SOURCE, names),
    }
    return Template(_asset("page.html")).substitute(
        about=escape(one_line(f"{profile} · {scope.window.label} · as of {moment(now())}")),
        headline=overview.headline(),
        days=overview.days(),
        tables=overview.tables(),
        measure="tokens" if overview.measure is TOKENS else "money",
        worth=overview.measure.worth.label,
        # With no `<` in it, no name can end the script element.
        trees=json.dumps(trees, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _steady(source: Lens | Ledger) -> Lens:
    """The page asks many questions, and all of them of one state of the home."""
    if not isinstance(source, Lens):
        return Lens.over(source)
    if source.live:
        source.refresh()
    return source.but(live=False, warnings=[])


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
