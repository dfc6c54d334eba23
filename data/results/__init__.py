"""What a `Lens` takes and returns, a module to an area, so that each loads only what it needs."""

from ..errors import LensError, NeedsOneHome

__all__ = ["LensError", "NeedsOneHome"]
