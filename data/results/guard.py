"""The guard's rules and state, and what rules would have stopped."""

from ..guard.rules import Rule
from ..guard.status import GuardStatus, PastStop, ProfileGuard
from ..guard.trial import Stop, Trial

__all__ = ["GuardStatus", "PastStop", "ProfileGuard", "Rule", "Stop", "Trial"]
