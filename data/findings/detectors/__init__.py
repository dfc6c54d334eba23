"""The detectors, in the order in which they claim. Those that only save money come last."""

from ..book import Detector
from ..finding import SUGGESTED
from . import (
    batch,
    bloat,
    cache,
    cron,
    dup,
    heartbeat,
    mcp,
    model,
    prompt,
    review,
    runaway,
    skill,
    toolset,
)

DETECTORS = (
    Detector("dup", dup.report, dup.spot, of_pattern=False),
    Detector("batch", batch.report, batch.spot, of_pattern=False),
    Detector("bloat", bloat.report, bloat.spot, of_pattern=False),
    Detector("runaway", runaway.report, runaway.spot, of_pattern=False),
    Detector("heartbeat", heartbeat.report, heartbeat.spot),
    Detector("mcp", mcp.report),
    Detector("toolset", toolset.report),
    Detector("cron", cron.report, cron.spot),
    Detector("skill", skill.report, skill.spot),
    Detector("prompt", prompt.report),
    Detector("review", review.report, measure=review.measure),
    Detector("cache", cache.report, measure=cache.measure),
    Detector("model", model.report, of_pattern=False),
)
NAMES = (*(detector.name for detector in DETECTORS), SUGGESTED)
