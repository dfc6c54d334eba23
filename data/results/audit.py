"""What the audit finds."""

from ..audit.audit import Audit, DiskUse, Figure
from ..audit.carrying import Bills, Carried, carried
from ..audit.disk import Heap, heaps
from ..audit.item import AuditItem
from ..audit.memory import MemoryEntry, MemoryItem
from ..audit.script import EXPORT_SCRIPT
from ..hermes.cron import Job
from ..hermes.lifecycle import OpenSession
from ..hermes.memory import MemoryFile, join, split

__all__ = [
    "EXPORT_SCRIPT",
    "Audit",
    "AuditItem",
    "Bills",
    "Carried",
    "DiskUse",
    "Figure",
    "Heap",
    "Job",
    "MemoryEntry",
    "MemoryFile",
    "MemoryItem",
    "OpenSession",
    "carried",
    "heaps",
    "join",
    "split",
]
