"""In a profile, the file that these come from stands in the place of this one."""

from ...data.guard.rules import MARK, REPEATS, UNATTENDED, Breach, Meters, Rules, Who

__all__ = ["MARK", "REPEATS", "UNATTENDED", "Breach", "Meters", "Rules", "Who"]
