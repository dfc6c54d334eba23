"""Where the prompt cache was lost."""

from ..findings.cache_losses import SEARCHED, Loss

__all__ = ["SEARCHED", "Loss"]
