"""The detectors. Each file here declares its own as `DETECTOR`."""

from importlib import import_module

from ..book import Detector
from ..finding import SUGGESTED

# In the order in which they claim. Those that only save money come last.
_FILES = (
    "dup",
    "batch",
    "bloat",
    "runaway",
    "failing",
    "heartbeat",
    "mcp",
    "toolset",
    "cron",
    "skill",
    "prompt",
    "review",
    "cache",
    "model",
)
DETECTORS: tuple[Detector, ...] = tuple(
    import_module(f".{file}", __name__).DETECTOR for file in _FILES
)
NAMES = (*(detector.name for detector in DETECTORS), SUGGESTED)
