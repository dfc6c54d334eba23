"""Choosing the steps. Each is weighed on top of those before it, since savings overlap."""

import math
from collections.abc import Callable, Sequence

from ..findings.finding import RISKS, Finding
from ..findings.gate import LISTED_SHARE

# A safer plan is preferred to a shorter one, as long as it has no more steps than this.
_FEW = 5
_LEAST_SHARE = 0.001  # of the bill, for a step toward a target


class Chooser:
    """`saved` replays some findings' settings together. `whole` is the bill, in that measure."""

    def __init__(self, saved: Callable[[Sequence[Finding]], float], whole: float) -> None:
        self._saved, self._whole = saved, whole

    def worthwhile(self, candidates: Sequence[Finding]) -> list[Finding]:
        """The largest step first, until no further one is worth its risk."""
        return self._greedy(candidates, math.inf, lambda finding: LISTED_SHARE[finding.risk])

    def reaching(self, candidates: Sequence[Finding], goal: float) -> list[Finding] | None:
        """The safest few steps that save so much, or else the fewest. None if none do."""
        plans = []
        for most in sorted({_level(finding) for finding in candidates}):
            allowed = [finding for finding in candidates if _level(finding) <= most]
            if sum(self._saved([finding]) for finding in allowed) < goal:
                continue
            steps = self._greedy(allowed, goal, lambda _: _LEAST_SHARE)
            if steps and self._saved(steps) >= goal:
                plans.append(self._without_needless(steps, goal))
                if len(plans[-1]) <= _FEW:
                    return plans[-1]
        return min(plans, key=len, default=None)

    def _greedy(
        self, candidates: Sequence[Finding], goal: float, least_share: Callable[[Finding], float]
    ) -> list[Finding]:
        # A step adds less the more is done before it. So what it added when it was last weighed
        # is the most that it can add now, and only the front runner needs another replay.
        by_id = {finding.id: finding for finding in candidates}
        gains = {finding.id: self._saved([finding]) for finding in candidates}
        steps: list[Finding] = []
        fresh, total = set(gains), 0.0
        while gains and total < goal:
            best = by_id[max(gains, key=gains.__getitem__)]
            if clashes(best, steps) or gains[best.id] < least_share(best) * self._whole:
                del gains[best.id]
            elif best.id not in fresh:
                gains[best.id] = self._saved([*steps, best]) - total
                fresh.add(best.id)
            else:
                if total + gains[best.id] >= goal:
                    rivals = [by_id[id] for id, gain in gains.items() if total + gain >= goal]
                    best = self._safest_last(steps, rivals, goal)
                steps.append(best)
                del gains[best.id]
                fresh, total = set(), self._saved(steps)
        return steps

    def _safest_last(self, steps: list[Finding], rivals: list[Finding], goal: float) -> Finding:
        rivals.sort(key=lambda finding: (_level(finding), -self._saved([finding])))
        return next(
            finding
            for finding in rivals
            if not clashes(finding, steps) and self._saved([*steps, finding]) >= goal * (1 - 1e-9)
        )

    def _without_needless(self, steps: list[Finding], goal: float) -> list[Finding]:
        """Later steps can cover all that an earlier one was taken for."""
        for step in sorted(steps[:-1], key=_level, reverse=True):
            rest = [other for other in steps if other is not step]
            if sum(self._saved([other]) for other in rest) >= goal and self._saved(rest) >= goal:
                steps = rest
        return steps


def clashes(finding: Finding, steps: Sequence[Finding]) -> bool:
    """Whether one of the steps sets a key that the finding sets too."""
    return any(step.profile == finding.profile and _keys(step) & _keys(finding) for step in steps)


def _keys(finding: Finding) -> set[str]:
    return {setting.partition("=")[0].strip() for setting in finding.settings}


def _level(finding: Finding) -> int:
    return RISKS.index(finding.risk)
