"""What to change, and what it would save."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ..clock import Window
from ..errors import LensError
from ..ledger.views import Scope, SessionRef
from ..settings import load_settings
from .core import LensCore, Where

if TYPE_CHECKING:
    from ..actions.plan import Plan
    from ..findings.analysis import Analysis
    from ..findings.board import Board
    from ..findings.finding import Finding, Findings
    from ..findings.marks import Mark, State
    from ..whatif.answers import WhatIf, WhatIfs
    from ..whatif.knobs import Knobs

Detectors = Collection[str] | None  # their names, or None for all


class AdviceMethods(LensCore):
    def findings(
        self, scope: Scope | None = None, detectors: Detectors = None, **where: Unpack[Where]
    ) -> "list[Finding]":
        """The open findings that are worth a look, ranked by what each saves if done alone."""
        scope = self.scope(scope, **where)
        found = self.board(scope, self.detect(scope, detectors)).open
        self._warn(list(found.warnings))
        return [finding for finding in found.findings if not finding.held]

    def finding(self, name: str, scope: Scope | None = None, **where: Unpack[Where]) -> "Finding":
        """By its id or the start of it, with what it saves if done alone."""
        scope = self.scope(scope, **where)
        return self.pick(self.detect(scope), name)

    def detect(
        self,
        scope: Scope | None = None,
        detectors: Detectors = None,
        wait: bool = True,
        **where: Unpack[Where],
    ) -> "Findings":
        """All findings, dismissed or not. Without `wait`, of the sessions looked over so far."""
        from ..findings.find import find

        return find(*self._asked(scope, where, for_findings=True), detectors, wait)

    @staticmethod
    def pick(found: "Findings", name: str) -> "Finding":
        """The one of these whose id starts with `name`."""
        from ..findings.lookup import named_finding

        return named_finding(found, name)

    def board(
        self, scope: Scope | None = None, found: "Findings | None" = None, **where: Unpack[Where]
    ) -> "Board":
        """The findings as the user has left them: open, dismissed, or acted on and tracked."""
        from ..findings.board import board_of

        scope = self.scope(scope, **where)
        return board_of(self._ledger, scope, found or self.detect(scope))

    def surveyed(self) -> int:
        """The generation at which all sessions were last looked over; 0 if never."""
        from ..findings.sheets import catch_up, surveyed

        if not (self._open.is_followed and self.is_large):  # that one is the follower's work
            catch_up(self._fresh(for_findings=True))
        return surveyed(self._ledger)

    def mark(
        self,
        finding: "Finding",
        state: "State",
        scope: Scope | None = None,
        **where: Unpack[Where],
    ) -> None:
        """Hide it as "dismissed", or track it as "done". Name the scope that it was found in."""
        from ..findings.board import mark_finding

        scope = self.scope(scope, **where)
        mark_finding(self._ledger, finding, state, scope.window)

    def restore(self, id: str) -> "Mark":
        """Open a finding again, and stop tracking it. Nothing in the home changes."""
        from ..findings.board import restore

        return restore(self._ledger, id, self.profile)

    def plan_finding(
        self, finding: "Finding", scope: Scope | None = None, **where: Unpack[Where]
    ) -> "Plan":
        """Its change of settings. Once that is applied, the finding is tracked."""
        from ..actions.finding import FindingPlan, plan_finding

        scope = self.scope(scope, **where)
        plan = plan_finding(self.home, finding)
        return FindingPlan(**vars(plan), finding=finding, window=scope.window)

    def what_if(
        self, changes: str | Sequence[str], scope: Scope | None = None, **where: Unpack[Where]
    ) -> "WhatIf":
        """The bill replayed with settings changed, each as `KEY=VALUE`."""
        changes = [changes] if isinstance(changes, str) else changes
        what_ifs = self.what_ifs(scope, **where)
        answer = what_ifs.ask(changes)
        self._warn(what_ifs.unresolved(changes))
        return answer

    def what_ifs(self, scope: Scope | None = None, **where: Unpack[Where]) -> "WhatIfs":
        """For several what-ifs on one history, which is loaded once."""
        from ..whatif.answers import WhatIfs

        return WhatIfs(*self._asked(scope, where))

    def knobs(self, what_ifs: "WhatIfs", scope: Scope) -> "Knobs":
        """The settings to try, with the models that any profile has used in the window."""
        from ..whatif.knobs import Knobs

        models = self._ledger.group(replace(scope, profile=None), "model")
        return Knobs.of(what_ifs, [row.name for row in models])

    def plan_what_if(self, what_ifs: "WhatIfs", changes: Sequence[str]) -> "Plan":
        """Those changes for real, in each profile that the what-if covered."""
        from ..actions.settings import plan_what_if

        return plan_what_if(what_ifs, changes)

    def cuts(self, ref: SessionRef) -> dict[int, int]:
        """The tokens that a summary would have replaced, by the call after it, largest first."""
        from ..findings.checkpoint import cuts_of
        from ..findings.steps import Steps

        cuts = cuts_of(Steps(self._fresh().replay(ref), Window()))
        return {cut.call: cut.tokens for cut in sorted(cuts, key=lambda cut: -cut.tokens)}

    def analyze(
        self, session: SessionRef | str | None = None, detectors: Detectors = None
    ) -> "Analysis":
        """One session's cost and wastes: by the start of its id, or else the latest.

        Where the store does not have it, a dump or a snapshot in sessions/ stands in.
        """
        from ..findings.analysis import analyze_latest, analyze_stored
        from ..findings.lookup import latest_session, named_session
        from ..hermes.saved import saved_files

        if isinstance(session, SessionRef):
            return analyze_stored(self._fresh(for_findings=True), session, detectors)
        folders = [profile.path / "sessions" for profile in self.profiles]
        try:
            ledger = self._fresh(for_findings=True)
        except LensError as error:
            why = str(error)
        else:
            if session:
                ref = named_session(ledger, session, self.profile)
                why = f"No stored session starts with {session!r}."
            else:
                ref, why = latest_session(ledger, self.profile), "state.db has no sessions."
            if ref:
                return analyze_stored(ledger, ref, detectors)
        if not (paths := saved_files(*folders, session=session or "")):
            raise LensError(f"{why} There is no dump or snapshot in sessions/ to fall back on.")
        self._warn([f"{why} A file in sessions/ is used instead, which may be incomplete."])
        return analyze_latest(paths, self.settings, detectors, self.warnings)

    @staticmethod
    def analyze_file(
        path: str | os.PathLike[str], detectors: Detectors = None, warnings: list[str] | None = None
    ) -> "Analysis":
        """A request dump, a snapshot, an export, or the latest in a folder. It needs no home."""
        from ..findings.analysis import analyze_latest
        from ..hermes.saved import saved_files

        path, warnings = Path(path), [] if warnings is None else warnings
        paths = (saved_files(path / "sessions") or saved_files(path)) if path.is_dir() else [path]
        if not paths:
            raise LensError(
                f"{path} contains no request dump, snapshot or export (*.json, *.jsonl)."
            )
        return analyze_latest(paths, load_settings(None, warnings), detectors, warnings)
