"""The two questions, word for word as they are sent."""

import json
from collections.abc import Sequence

import msgspec

from .digest import Digest
from .evolution import CATEGORIES, Unplaced
from .replies import Proposal

_ADVISE = """\
You advise the owner of a Hermes Agent {release} on its token bill ({window}). The agent sends its \
whole context on every call, so `tokens` is what re-sending a thing was billed.

FIGURES
{figures}

SETTINGS that this Hermes obeys, with their values
{settings}

ALREADY FOUND by fixed detectors; do not repeat these
{detected}

Give up to {most} further ways to lower the bill that these figures support. Reply with JSON only:
{{"suggestions": [{{"title": "", "why": "", "steps": "", "risk": "what the agent could lose", \
"evidence": {{"total.tokens": 0}}, "saving_tokens": 0, "settings": {{}}}}]}}
`evidence` maps <row>.<figure> to its value, and the first row is the one that would shrink. Use \
no other figures, and no other settings. An empty list is fine if nothing is worth doing."""

_PLACE = """

No rule places these tools and system prompt sections: {names}
Their categories can be: {categories}
Where the name makes it plain, add to the object: \
"rules": [{{"kind": "tool", "name": "", "category": ""}}]"""

_SCORE = """\
Judge these suggestions for lowering a Hermes Agent's token bill. Their evidence is true, and the \
whole bill is {tokens} tokens. Score each from 0 to 10: does it follow from the evidence, is it \
specific, and is the saving worth the risk?

{suggestions}

Reply with JSON only: {{"scores": [{{"number": 1, "score": 0}}]}}"""


def advice_question(digest: Digest, most: int, unplaced: Unplaced) -> str:
    # A finding's title can quote a command or a chat's name, so only its kind is told.
    detected = sorted({" ".join([f.detector, *f.settings]) for f in digest.detected})
    question = _ADVISE.format(
        release=digest.release.name,
        window=digest.scope.window.label,
        figures="\n".join(f"{_json(n)} {_json(s.figures)}" for n, s in digest.subjects.items()),
        settings=_json(digest.settings),
        detected=_json(detected),
        most=most,
    )
    if any(unplaced.values()):
        question += _PLACE.format(names=_json(unplaced), categories=_json(CATEGORIES))
    return question


def scoring_question(digest: Digest, proposals: Sequence[Proposal]) -> str:
    listed = (_json({"number": n} | msgspec.structs.asdict(p)) for n, p in enumerate(proposals, 1))
    tokens = digest.subjects["total"].figures["tokens"]
    return _SCORE.format(tokens=tokens, suggestions="\n".join(listed))


def _json(value: object) -> str:
    """ASCII, so that a name cannot pass for a line of ours and its size is easy to bound."""
    return json.dumps(value, separators=(",", ":"))
