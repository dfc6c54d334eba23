"""Prometheus's text format, and the file from which node_exporter reads it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import LensError
from ..files import write_atomic
from ..hermes.home import Home
from .counters import Metrics, Series

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
_GAUGE_OF_READING = re.compile(rb"^(hermes_lens_(?:complete|home_up{.*})) 1$", re.MULTILINE)
_Sample = tuple[Mapping[str, str], float]


def as_text(metrics: Metrics) -> str:
    return "".join(f"{line}\n" for line in _lines(metrics))


def _lines(metrics: Metrics) -> Iterator[str]:
    series = [(_labels(it), it) for it in metrics.series]
    yield from _family(
        "tokens_total",
        "Tokens that Hermes has recorded over all time: prompts, cached or not, and output.",
        ((labels, it.tokens) for labels, it in series),
    )
    yield from _family(
        "cost_usd_total",
        "Dollars for those tokens, as Hermes stored them or estimated from price lists.",
        ((labels, it.usd) for labels, it in series if it.usd is not None),
    )
    yield from _family(
        "unpriced_tokens",
        "Those of the tokens that have no price, and so are missing from the cost.",
        ((labels, it.unpriced_tokens) for labels, it in series if it.unpriced_tokens),
    )
    yield from _family(
        "complete",
        "1 if every store was read, and 0 if the figures may be too low.",
        [({}, int(metrics.is_whole))],
    )
    yield from _family(
        "home_up",
        "1 if the home was read, and 0 if it is left out.",
        (({"home": home.name}, int(not home.error)) for home in metrics.homes),
    )


def _labels(series: Series) -> dict[str, str]:
    home = {"home": series.home} if series.home else {}
    return home | {"profile": series.profile, "source": series.source, "model": series.model}


def _family(name: str, about: str, samples: Iterable[_Sample]) -> Iterator[str]:
    kind, name = "counter" if name.endswith("_total") else "gauge", f"hermes_lens_{name}"
    for number, (labels, value) in enumerate(samples):
        if not number:
            yield f"# HELP {name} {about}"
            yield f"# TYPE {name} {kind}"
        pairs = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items())
        yield f"{name}{{{pairs}}} {value}" if pairs else f"{name} {value}"


def mark_unread(path: Path) -> None:
    """In a file that we wrote, the gauges go to 0. The counters stay where they were."""
    with suppress(OSError):
        if path.is_file() and (text := path.read_bytes()).startswith(b"# HELP hermes_lens_"):
            write_atomic(path, _GAUGE_OF_READING.sub(rb"\1 0", text))


def write_text(path: Path, text: str, home: Home) -> None:
    """In one step, so that the collector never reads half of it."""
    if path.exists() and not path.is_file():
        raise LensError(f"{path} is not a regular file. Name one that ends with .prom.")
    if path.exists() and path.suffix != ".prom" and home.holds(path):
        raise LensError(f"{path} is a file of the Hermes home, so it was not written over.")
    if not path.exists():
        path.touch()  # with the usual rights, which it keeps: the collector is another user
    write_atomic(path, text.encode())
