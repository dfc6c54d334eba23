"""How a frame of the flame graph has changed since the window before."""

from typing import Literal

from ..ledger.flame import Frame, Tree

Trend = Literal["unknown", "steady", "grown", "shrunk"]

_STEADY = 0.05  # a smaller change has neither grown nor shrunk


def growth(tree: Tree, frame: Frame) -> tuple[str, Trend]:
    """The change as a share of what the frame was then, or as a multiple from ten times on."""
    change = tree.change(frame)
    if change is None or frame.before is None:
        return "", "unknown"
    if not (before := tree.measure.of(frame.before)):
        return ("new", "grown") if change else ("", "unknown")
    share = change / before
    words = f"{share:+.0%}" if change < 9 * before else f"{1 + share:,.0f}×"
    if abs(share) < _STEADY:
        return words, "steady"
    return words, "grown" if change > 0 else "shrunk"
