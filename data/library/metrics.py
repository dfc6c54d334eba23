"""The bill as Prometheus counters."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from .core import LensCore

if TYPE_CHECKING:
    from ..metrics.counters import Metrics


class MetricsMethods(LensCore):
    def metrics(self) -> "Metrics":
        """Counters over all time, by profile, source and model. None is lower than last time."""
        from ..metrics.counters import metrics_of

        return metrics_of(self._fresh(), self.profile, self.warnings)

    @staticmethod
    def metrics_text(metrics: "Metrics") -> str:
        """In Prometheus's text format."""
        from ..metrics.text import as_text

        return as_text(metrics)

    @staticmethod
    def mark_metrics_unread(path: str | PathLike[str]) -> None:
        """For when no home can be read: the file that `write_metrics` wrote then says so."""
        from ..metrics.text import mark_unread

        mark_unread(Path(path).expanduser())

    def write_metrics(self, path: str | PathLike[str], metrics: "Metrics") -> None:
        """Replace the file in one step, for node_exporter's textfile collector."""
        from ..metrics.text import as_text, write_text

        write_text(Path(path).expanduser(), as_text(metrics), self.home)
