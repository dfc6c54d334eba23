"""The web page as one file, which holds its data and makes no request."""

import base64
import hashlib
import json
from html import escape
from pathlib import Path
from string import Template

from ..data.lens import Lens
from ..data.results import LensError
from ..data.results.bill import Scope
from ..data.results.home import Ledger
from .web import assets
from .web.names import Names
from .web.parts import PARTS, gathered
from .web.source import Source


def save(
    path: Path, ledger: Lens | Ledger, scope: Scope, redact: bool, options: tuple[str, ...] = ()
) -> None:
    of_hermes = path.exists() and ledger.home.holds(path)
    if of_hermes and path.suffix.lower() not in (".html", ".htm"):
        raise LensError(f"{path} is a file of the Hermes home. Name another.")
    page = render(ledger, scope, redact, options)
    try:
        path.write_bytes(page.encode())
    except OSError as error:
        raise LensError(f"Cannot write {path}: {error.strerror}.") from error


def render(ledger: Lens | Ledger, scope: Scope, redact: bool, options: tuple[str, ...] = ()) -> str:
    """`options` are those of the command line that chose this home and window."""
    source = Source(_steady(ledger), scope, Names(redact), options)
    script = assets.script("report.js")
    return Template(assets.text("page.html")).substitute(
        headline=escape(f"{source.about}: {source.headline}."),
        # With no `<` in it, no name can end the script element.
        data=json.dumps(gathered(source, PARTS), separators=(",", ":")).replace("<", "\\u003c"),
        style=assets.text("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _steady(source: Lens | Ledger) -> Lens:
    """The page asks many questions, and all of them of one state of the home."""
    if not isinstance(source, Lens):
        return Lens.over(source)
    if source.live:
        source.refresh(for_findings=True)
    return source.but(live=False, warnings=list(source.warnings))
