"""Hiding keys, tokens and passwords in free text that has to be quoted.

A secret is known by its shape or by the words before it. Every pattern takes linear time.
"""

import re
from collections.abc import Iterable, Iterator

HIDDEN = "…"

Span = tuple[int, int]

_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|credentials?|signature|api-?key"
    r"|(?<![a-z])(?:key|pass|pwd|pin|pat|auth|sig|dsn)|(?-i:(?<=[a-z])(?:Key|Pass|Auth)))"
)
_QUOTE = r"""(?:\\?["'`])"""
# A quoted value ends at its quote, even where the text was cut before it.
_VALUE = (
    r"""(?:"((?:[^"\\\n]|\\.)++)|'([^'\n]++)|`([^`\n]++)|\\"([^"\n]++)|\[([^\]\n]++)"""
    r"""|([^\s"'`]++))"""
)
_FILLER = r"(?:is|was|of|provided|given|used|invalid)"
# In each, the group that took part is the secret.
_LABELLED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:authorization|cookie){_QUOTE}?[ \t]*+[:=][ \t]*+{_QUOTE}?([^\n']++)",
        rf"{_NAME}(?:[_-]?(?:\d++|id|value))?{_QUOTE}?[ \t]*+(?:=>|[:=])[ \t]*+{_VALUE}",
        rf"""(?<![\w-])--?[\w-]{{0,40}}?{_NAME}(?:["'],\s*+|[ \t]++)(?!-){_VALUE}""",
        rf"\b(?:password|passphrase|passcode)[ \t]++(?:is|was)[ \t]++{_VALUE}",
        r"\bbearer[ \t]++([\w.~+/=-]{8,}+)",
        r"""(?<!\S)(?:-u|--user)[ =]["']?[^\s:]{1,80}:([^\s"']++)""",
        r"\b(?:sshpass|mysql\w{0,8}|mariadb)\b[^\n]{0,120}? (?-i:-p) ?(?!-)(\S++)",
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----((?s:.)*?)(?:-----END|\Z)",
    )
]
# Most texts have none of these, and are spared the patterns that need one.
_LABELS = re.compile(
    r"secret|token|pass|credential|sig|key|pwd|pin\b|pat\b|auth|dsn|cookie|bearer|-u|mysql|mariadb"
)
# In a sentence, the next word is a secret only if it is no ordinary word.
_IN_PROSE = re.compile(
    rf"(?i){_NAME}(?:[ \t]++{_FILLER}){{0,2}}:?\s++{_QUOTE}?([^\s\"'`]{{6,200}}+)"
)
_WORD = re.compile(r"[\w+=:.-]{12,}")
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:[sprg]k[-_]|gsk_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|xai-"
    r"|pplx-|tvly-|nvapi-|npm_|whsec_|AKIA|ASIA|AIza|ya29\.|eyJ)[\w.-]{8}"
    r"|\d{8}:[\w-]{20}"  # a Telegram bot's
)
_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_URL = re.compile(
    r"""(?<=\w)://(?:(?P<login>[^\s/"']*)@)?(?P<host>[^\s/?#"'<>]*+)"""
    r"""(?P<path>[^\s?#"'<>]*+)(?:[?#](?P<query>[^\s"'<>]++))?"""
)
_ODD_LOGIN = re.compile(r"""(?<=\w)://[^\s:/@]{0,80}:(?!\d+[/?#])([^\s@"']{1,200})@""")
_SECRET_PATH = re.compile(r"(?i)hook|ntfy|hc-ping|/(?:bot\d|(?:key|token|secret|ping)s?/)")
_ARGUMENT = r"""(?:'[^'\n]{1,200}'|[^\s|;&]{1,200})"""
_UNLABELLED = [
    re.compile(pattern)
    for pattern in (
        rf"(\blogin\b[^|;&\n]{{0,120}} -p ){_ARGUMENT}",
        rf"(\bredis-cli\b[^|;&\n]{{0,120}}? (?:-a|auth|AUTH) ){_ARGUMENT}",
        rf"(\bvault login |\bhtpasswd -\w*b\w* \S+ \S+ ){_ARGUMENT}",
        rf"(\b(?:echo|printf) ){_ARGUMENT}(?= ?\|[^|;&\n]{{0,120}}(?:sudo -S|passw))",
    )
]


def masked(text: str, known: Iterable[str] = ()) -> str:
    """`text` with each secret as `…`. Mask before shortening. `known` ones go wherever they are."""
    spans = list(_spans(text))
    for secret in (secret for secret in known if secret and secret in text):
        spans += [found.span() for found in re.finditer(re.escape(secret), text)]
    parts: list[str] = []
    shown_from = 0
    for start, end in sorted(spans):
        if start > shown_from or not parts:
            parts += [text[shown_from:start], HIDDEN]
        shown_from = max(shown_from, end)
    return "".join(parts) + text[shown_from:]


def masked_commands(text: str, known: Iterable[str] = ()) -> str:
    """`masked`, for text that may hold commands which take a password with no label."""
    for pattern in _UNLABELLED:
        text = pattern.sub(rf"\g<1>{HIDDEN}", text)
    return masked(text, known)


def masked_address(url: str) -> str:
    """Only the scheme and the host: a key can stand anywhere else in an address."""
    text = masked(url)
    found = _URL.search(text)
    if not found:
        return HIDDEN if "/" in text or "@" in text else text
    return text if found.end("host") == len(text) else f"{text[: found.end('host')]}/{HIDDEN}"


def secrets_in(text: str) -> set[str]:
    """What `masked` would hide, in pieces that are too odd to turn up elsewhere by chance."""
    pieces = (
        piece
        for start, end in _spans(text)
        for piece in re.split(r"""[\s"',;&{}\[\]]+|=(?=[^=])""", text[start:end])
    )
    return {piece for piece in pieces if len(piece) >= 8 and _is_odd(piece)}


def _spans(text: str) -> Iterator[Span]:
    if _LABELS.search(text.lower()):
        yield from _labelled_spans(text)
    for found in _WORD.finditer(text):
        if start := _start_of_key(found[0]):
            yield found.start() + start.start(), found.end()
    if "://" in text:
        yield from _url_spans(text)


def _labelled_spans(text: str) -> Iterator[Span]:
    for pattern in _LABELLED:
        for found in pattern.finditer(text):
            group = found.lastindex or 0
            if not re.fullmatch(r"\$\{?[A-Z_]+\}?", found[group]):  # a variable's name is none
                yield found.span(group)
    for found in _IN_PROSE.finditer(text):
        if _is_odd(found[1].rstrip(".,;:)")):
            yield found.span(1)


def _url_spans(text: str) -> Iterator[Span]:
    yield from (found.span(1) for found in _ODD_LOGIN.finditer(text))
    for found in _URL.finditer(text):
        yield from (found.span(part) for part in ("login", "query") if found[part])
        if found["path"][1:] and _SECRET_PATH.search(found["host"] + found["path"]):
            yield found.start("path") + 1, found.end("path")


def _start_of_key(word: str) -> re.Match[str] | None:
    """A prefix that a provider gives its keys, or a long run of both letters and digits."""
    mixed = (run for run in _RUN.finditer(word) if not (run[0].isalpha() or run[0].isdigit()))
    return _ISSUED.search(word) or next(mixed, None)


def _is_odd(word: str) -> bool:
    if word.isdigit() or word.startswith(("$", "/", "~")) or "://" in word:
        return False
    return any(map(str.isdigit, word)) or (len(word) >= 16 and word.isascii())
