"""An audit as the lines of tables."""

from ..presenters.audit import (
    JobLine,
    MemoryLine,
    SessionLine,
    cruft_size,
    home_size,
    job_lines,
    memory_lines,
    session_lines,
    space_lines,
    texts_that_stay,
)

__all__ = [
    "JobLine",
    "MemoryLine",
    "SessionLine",
    "cruft_size",
    "home_size",
    "job_lines",
    "memory_lines",
    "session_lines",
    "space_lines",
    "texts_that_stay",
]
