"""Finding words in text, whether or not its script puts spaces between them."""

import re
import unicodedata

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
THAI = "\u0e00-\u0e7f"
LETTER = rf"[^\W{CJK}{THAI}]"  # of a script with spaces


def folded(text: str) -> str:
    """The form in which a `pattern` finds its words."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def pattern(words: str, unspaced: str = "") -> re.Pattern[str]:
    """Any of `words` standing alone, or of `unspaced` anywhere. Each is a regex; `_` is a space."""
    spaced = "|".join(words.split()).replace("_", " ")
    choices = [f"(?<!{LETTER})(?:{spaced})(?!{LETTER})", *unspaced.split()]
    return re.compile(unicodedata.normalize("NFKC", "|".join(choices)))
