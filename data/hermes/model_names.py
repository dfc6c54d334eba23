"""One model has many spellings. These reduce them, and never to the name of another model."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

# `anthropic:claude-...`. An Ollama tag, as in `mistral:7b`, is no model's name.
_PROVIDER = re.compile(r"^[a-z-]+:(?=(claude|gpt|o\d|gemini|grok|deepseek|kimi|glm|qwen|minimax))")
_BEDROCK = re.compile(
    r"(?:(?:global|regional|us|us-gov|eu|apac|ap|au|jp|ca|sa|me|af)\.)?"
    r"(?:(?:anthropic|amazon|meta|openai|mistral|cohere|qwen|google|moonshot(?:ai)?|minimax|zai"
    r"|nvidia|xai|ai21)\.|(?=deepseek\.))(.+?)(?:-v\d+(?::\d+)?|-\d+:\d+)?"
)
# How a request is routed, or how large a window it asks for.
_ROUTING = re.compile(r"(:(nitro|floor|online|exacto|beta|latest)|[:-]cloud|\[\w+\])+$")
_CLAUDE = re.compile(r"^claude-(\d(?:-\d)?)-([a-z]+)")
# How the weights are packed or served.
_PACKING = re.compile(
    r"-(latest|maas|900k|instruct|it|fp\d+|bf16|int\d|(nv|mx)fp4|awq|gptq|gguf|mlx|\dbit"
    r"|q\d(-[0-9kmsl])*)(?=-|$)"
)
# How hard it thinks. With other makers these words name a model, as in `mistral-medium`.
_EFFORT = re.compile(
    r"^((?:claude|gemini|gpt-[5-9]|o-\d).*?)-(thinking|minimal|low|medium|high|xhigh)$"
    r"|^(gpt-[\d-]+-(?:sol|terra|luna))-pro$"
)
_MONTH, _DAY = "(0[1-9]|1[0-2])", r"[0-3]\d"
_RELEASE = re.compile(
    rf"-(20\d\d-?{_MONTH}-?{_DAY}|2\d{_MONTH}({_DAY})?|{_MONTH}{_DAY}|00\d"
    rf"|preview(-{_MONTH}-(20\d\d|{_DAY}))?)(?=-|$)"
)
_FREE = re.compile(r"(^|[/:-])free($|:)|^stealth/")  # OpenRouter gives its previews away
_CLOSED = re.compile(
    r"(claude|opus|sonnet|haiku|chatgpt|codex|gemini|nova|sonar|muse-spark|gpt-[3-9]|gpt-chat"
    r"|o-[1-9]|grok-([3-9]|code|build|composer)|glm-.*turbo|qwen.*-(max|plus|flash|turbo))(?![a-z])"
)
# People name their own tunings after the closed model that taught them.
_HOME_MADE = re.compile(r"[-:_]\d[\d.]*b\b|distill|gguf|mlx|[-:_]q\d")


class Spellings(NamedTuple):
    """Each drops more than the one before."""

    written: str
    usual: str  # without vendor or route, and with dashes
    plain: str  # nor how it is served
    undated: str  # nor its release


@lru_cache(8192)
def spellings(model: str) -> Spellings:
    written = model.strip().lower()
    usual = _usual(written)
    plain = _PACKING.sub("", usual)
    if effort := _EFFORT.match(plain):
        plain = effort[1] or effort[3]
    return Spellings(written, usual, plain, _RELEASE.sub("", plain))


def _usual(name: str) -> str:
    name = _PROVIDER.sub("", _ROUTING.sub("", name).rpartition("/")[2])
    if bedrock := _BEDROCK.fullmatch(name):
        name = bedrock[1]
    name = re.sub(r"(?<=\d)p(?=\d)", ".", name)  # Fireworks writes 5p1
    name = re.sub(r"(?<=\d)\.(?=\d+b\b)", ",", name)  # 3-1.7b is not 3.1-7b
    name = re.sub(r"[-._:@\s]+", "-", name)
    name = re.sub(r"^([a-z]+)(?=\d)", r"\1-", name)
    name = _CLAUDE.sub(r"claude-\2-\1", name)
    return re.sub(r"^(claude-[a-z]+-\d)-0(?=-|$)", r"\1", name)


def is_named_free(model: str) -> bool:
    return bool(_FREE.search(spellings(model).written))


def has_closed_weights(model: str) -> bool:
    """Only its maker and their resellers can run it."""
    names = spellings(model)
    return bool(_CLOSED.match(names.usual)) and not _HOME_MADE.search(names.written)


class ByModel(Generic[T]):
    """Values by a model's name in any spelling. A name that fits two values finds neither."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._written: dict[str, T | None] = {}
        self._usual: dict[str, T | None] = {}
        self._plain: dict[str, T | None] = {}
        self._undated: dict[str, T | None] = {}
        indexes = self._written, self._usual, self._plain, self._undated
        for model, value in entries:
            for index, name in zip(indexes, spellings(model), strict=True):
                if index.setdefault(name, value) != value:
                    index[name] = None

    def get(self, model: str) -> T | None:
        """One release never stands for another: only one of the two names may lose its date."""
        name = spellings(model)
        return (
            self._written.get(name.written)
            or self._usual.get(name.usual)
            or self._usual.get(name.plain)
            or self._plain.get(name.plain)
            or self._usual.get(name.undated)
            or self._plain.get(name.undated)
            or self._undated.get(name.plain)
        )
