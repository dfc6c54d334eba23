"""What a tool was used on: a file, a command or a site. None of the rest, which may be secret."""

import re
from collections.abc import Collection
from itertools import takewhile
from urllib.parse import urlsplit

from ..display import one_line, shortened
from ..masking import masked, masked_commands
from .records import ToolCall

NO_TARGET = "(no target)"
_LONGEST = 200
_PLACES = ("url", "urls", "image_url", "path", "file_path", "file", "name", "action", "query")
_PREAMBLE = re.compile(
    r"""(?:(?:cd|source|export|\.) [^;&|\n]*(?:&&|;|\n)"""
    r"""|\w+=(?:"[^"]*"|'[^']*'|\S*)\s|sudo |time |\s)*"""
)
_PLAIN_WORD = re.compile(r"[\w./~@:+-]+")
_PATH = re.compile(r"(?!-)[\w.~*-]*[/.][\w./~*-]*")
_READERS = ("cat", "head", "tail", "sed", "awk", "grep", "rg", "jq", "wc", "ls", "find")
_BEFORE_A_SECRET = re.compile("(?i)login|auth|passw|token|secret|key|unlock|unseal")
_MOST_WORDS = 3
# Their first arguments are often the secret itself.
_SAYS_NO_MORE = ("echo", "printf", "export", "sshpass", "htpasswd")


def target_of(call: ToolCall, secrets: Collection[str] = ()) -> str:
    arguments = call.arguments
    if isinstance(line := arguments.get("command"), str):
        target = _command(masked_commands(line[:2000], secrets))
    else:
        value = next((arguments[name] for name in _PLACES if arguments.get(name)), "")
        values = [
            it for it in (value if isinstance(value, list) else [value]) if isinstance(it, str)
        ]
        places = dict.fromkeys(_site(it) or masked(it[:2000], secrets) for it in values)
        target = ", ".join(places)
    return shortened(one_line(target), _LONGEST) or NO_TARGET


def _command(line: str) -> str:
    """The program and its first plain words, such as `git log`, or the site that it calls."""
    preamble = _PREAMBLE.match(line)
    program, *words = line[preamble.end() if preamble else 0 :].partition("\n")[0].split() or [""]
    program = program.partition("=")[0]
    if program in _SAYS_NO_MORE:
        return program
    if site := next(filter(None, (_site(word.strip("'\"")) for word in words)), None):
        return f"{program} {site}"

    if program in _READERS:  # their file follows the options
        own = takewhile(lambda word: word not in ("|", "&&", "||", ";", ">"), words)
        paths = [word for word in own if _PATH.fullmatch(word)]
        return " ".join([program, *paths[-1:]])

    def is_plain(word: str) -> bool:
        return bool(_PLAIN_WORD.fullmatch(word)) and (word == "-m" or not word.startswith("-"))

    shown = [program]
    for word in takewhile(is_plain, words[: _MOST_WORDS - 1]):
        if _BEFORE_A_SECRET.search(shown[-1]):
            break
        shown.append(word)
    return " ".join(shown)


def _site(text: str) -> str | None:
    if "://" not in text[:16]:
        return None
    try:
        return urlsplit(text.strip()).hostname
    except ValueError:
        return "(an address)"
