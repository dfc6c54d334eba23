"""What a proposal must pass before it is scored, and its price."""

import math
import re
from collections.abc import Iterator

from ..display import one_line
from ..errors import LensError
from ..findings.suggested import Slice, Suggestion, spend_in
from ..ledger.ledger import Ledger
from ..whatif.keys import is_obeyed, read_setting, spell
from .digest import WITHHELD, Digest, Subject
from .replies import Proposal

_TOLERANCE = 0.02
# A sum of money, a share, or a count in the thousands. Digits within a name are none.
_FIGURE = re.compile(
    r"(?<![\w.:/-])(\$?)(\d{1,15}(?:,\d{3}){0,4}(?:\.(\d{1,6}))?) ?"
    r"(%|(?:percent|thousand|million|billion|[kKMB])\b)?(?![\w-])"
)
_FACTORS = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}
_KEY = re.compile(
    r"(?<![\w.:/-])(?:agent|auxiliary|compression|context|delegation|mcp_servers|memory|model"
    r"|platform_toolsets|prompt_caching|sessions|skills|tool_output|tools)"
    r"(?!\.(?:md|json|yaml|py)\b)(?:\.[a-z_][\w-]*)+"
)


class Unsound(LensError):
    """Why a proposal is dropped. It reads on from the proposal's title."""


def checked(proposal: Proposal, digest: Digest, ledger: Ledger) -> Suggestion:
    subject = _cited(proposal, digest)[0]
    settings = tuple(_replayable(proposal, digest))
    if settings and any(set(settings) <= set(found.settings) for found in digest.detected):
        raise Unsound("repeats a finding")
    suggestion = Suggestion(
        title=one_line(proposal.title),
        why=one_line(proposal.why),
        steps=one_line(proposal.steps),
        risk=one_line(proposal.risk),
        settings=settings,
        slice=subject.slice,
        replayed=bool(settings),
    )
    whole = spend_in(ledger, subject.slice.of(digest.scope))
    if not settings:
        if proposal.saving_tokens > whole.tokens:
            raise Unsound("claims to save more than it was billed")
        suggestion.token_share = suggestion.usd_share = proposal.saving_tokens / (whole.tokens or 1)
        return suggestion
    tokens, usd = _replayed_saving(settings, digest)
    if tokens > whole.tokens or usd > (whole.usd or 0):
        suggestion.slice, whole = Slice(), spend_in(ledger, digest.scope)
    suggestion.token_share = max(0, tokens) / (whole.tokens or 1)
    suggestion.usd_share = usd / (whole.usd or 1)
    return suggestion


def _replayed_saving(settings: tuple[str, ...], digest: Digest) -> tuple[int, float]:
    """In tokens and in dollars."""
    try:
        answer = digest.what_ifs.ask(settings)
    except LensError as error:
        raise Unsound(f"cannot be applied: {error}") from error
    if answer.ignored:
        raise Unsound(f"would change nothing: {answer.ignored[0]}")
    if (answer.usd or 0, answer.tokens) <= (0, 0):
        raise Unsound("saves nothing when your sessions are replayed with it")
    return answer.tokens, answer.usd or 0


def _cited(proposal: Proposal, digest: Digest) -> list[Subject]:
    """The rows of its evidence. Each figure there, and in its prose, must be the ledger's."""
    subjects = []
    for name, value in proposal.evidence.items():
        found = digest.figure(name)
        if not found or not math.isclose(value, found[1], rel_tol=_TOLERANCE):
            raise Unsound(f"cites a figure that is not in your data: {name[:80]} = {value:g}")
        subjects.append(found[0])
    known = _known_figures(proposal, digest, subjects)
    for said in _FIGURE.finditer(f"{proposal.title} {proposal.why}"):
        dollar, digits, decimals, word = said.groups("")
        unit = dollar or ("%" if word in ("%", "percent") else "")
        factor = _FACTORS.get(word[:1].lower(), 1)
        value, rounding = float(digits.replace(",", "")) * factor, factor / 10 ** len(decimals) / 2
        near = (math.isclose(value, v, rel_tol=_TOLERANCE, abs_tol=rounding) for v in known[unit])
        if (unit or value >= 1000) and not any(near):
            raise Unsound(f"cites a figure that is not in your data: {said[0].strip()}")
    return subjects


def _known_figures(
    proposal: Proposal, digest: Digest, cited: list[Subject]
) -> dict[str, list[float]]:
    """What its prose may quote, by unit."""
    known: dict[str, list[float]] = {"$": [], "%": [], "": [proposal.saving_tokens]}
    for subject in digest.subjects.values():
        for name, value in subject.figures.items():
            known[{"usd": "$", "percent": "%"}.get(name, "")].append(value)
    for figures in (subject.figures for subject in cited if subject.figures["tokens"]):
        for part in (figures.get("cached"), proposal.saving_tokens):
            if part is not None:
                known["%"].append(100 * part / figures["tokens"])
    texts = (*map(spell, proposal.settings.values()), *digest.settings.values())
    known[""] += [float(text) for text in texts if text.isdecimal()]
    return known


def _replayable(proposal: Proposal, digest: Digest) -> Iterator[str]:
    """Its settings that what-if can price and `apply` can make. Hermes must obey the others too."""
    prose = " ".join([proposal.title, proposal.why, proposal.steps])
    for key in (*proposal.settings, *_KEY.findall(prose)):
        if key.endswith(WITHHELD):
            raise Unsound("would send your conversations to another address")
        if not is_obeyed(key, digest.release):
            raise Unsound(f"names a key that Hermes {digest.release.name} ignores: {key[:80]}")
    for key, value in proposal.settings.items():
        try:
            setting = read_setting(f"{key}={spell(value)}")
        except LensError as error:
            raise Unsound(f"cannot be applied: {error}") from error
        if setting.pattern:
            yield f"{setting.key}={spell(setting.value)}"
