"""How far the figures can be trusted, and what the recorder and the pipeline client add."""

from ..hermes.dashboard_status import DashboardStatus
from ..hermes.plugin import DATABASE
from ..hermes.recorder_status import RecorderStatus
from ..ledger.health import Health
from ..pipeline_savings import Savings

__all__ = ["DATABASE", "DashboardStatus", "Health", "RecorderStatus", "Savings"]
