"""What `findings` says of those that are dismissed or acted on."""

from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from ..data.display import iso_time, moment
from ..data.results.advice import Board, Tracked
from .blocks import Block


def acted_json(board: Board) -> dict[str, Any]:
    return {
        "dismissed": [{"id": entry.id, "title": entry.title} for entry in board.dismissed],
        "tracked": list(map(_tracked_json, board.tracked)),
    }


def _tracked_json(tracked: Tracked) -> dict[str, Any]:
    mark, watch = tracked.mark, tracked.watch
    amounts = {"before": watch.before, "predicted": watch.predicted, "observed": tracked.observed}
    return {
        "id": tracked.id,
        **{name: getattr(mark, name) for name in ("title", "profile", "state", "action")},
        "at": iso_time(mark.at),
        "unit": watch.unit,
        "units_since": tracked.units,
        **to_builtins(amounts),
    }


def acted_blocks(board: Board, only: str | None) -> Iterator[Block]:
    for tracked in board.tracked:
        if only in (None, tracked.id):
            mark = tracked.mark
            when = f"{mark.state.capitalize()} {moment(mark.at)}"
            yield f"{when}: {mark.title} ({tracked.id})\n  {tracked.verdict}"
    if hidden := [entry.id for entry in board.dismissed if only in (None, entry.id)]:
        yield f"Dismissed: {', '.join(hidden)}. `hermes-lens restore ID` lists one again."
