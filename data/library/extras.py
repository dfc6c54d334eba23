"""What is optional: the demo, the tokenizer, the plugin, the skill, suggestions and lanes."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from .. import paths
from ..files import write_atomic
from ..ledger.views import Scope
from ..replay import vocabulary
from ..replay.rules import RuleEntry, read_rules
from .core import LensCore, Where

if TYPE_CHECKING:
    from ..actions.plan import Plan
    from ..hermes.dashboard_status import DashboardStatus
    from ..hermes.recorder_status import RecorderStatus
    from ..hermes.worker import Answer
    from ..lanes.errand import Assignment, Errand
    from ..lanes.spend import LaneSpend
    from ..pipeline_savings import Savings
    from ..suggestions.round import Gate, Round, RoundResult


class ExtraMethods(LensCore):
    @staticmethod
    def write_demo(folder: str | PathLike[str]) -> float:
        """Into a new or empty folder, for `Lens.demo(folder)`. Gives the time on its clock."""
        from ..demo import kept

        return kept.write(Path(folder).expanduser())

    @staticmethod
    def add_demo_week(folder: str | PathLike[str]) -> float:
        """A week more of use, under that demo's present settings. Gives the time on its clock."""
        from ..demo import kept

        return kept.add_week(Path(folder).expanduser())

    def follow_demo_clock(self) -> bool:
        """Take up a week that another process has added to this demo. True if there was one."""
        from ..demo import kept

        return self.holds_demo(self.home.root) and kept.follow_clock(self.home.root)

    @staticmethod
    def holds_demo(folder: str | PathLike[str]) -> bool:
        """Whether `write_demo` wrote this folder."""
        return os.path.lexists(Path(folder).expanduser() / paths.DEMO_CLOCK)

    @staticmethod
    def has_tokenizer() -> bool:
        return vocabulary.is_installed()

    @staticmethod
    def install_tokenizer(source: Path | None = None) -> Path:
        """Copy the vocabulary from a file, or else download it."""
        return vocabulary.install(source)

    @staticmethod
    def should_offer_tokenizer() -> bool:
        """True once. An offer that cannot be remembered is not made, or it would always come."""
        memo = paths.data_dir() / "tokenizer-offered"
        if vocabulary.is_installed() or memo.exists():
            return False
        try:
            write_atomic(memo, b"")
        except OSError:
            return False
        return True

    def recorders(self) -> "list[RecorderStatus]":
        """Whether the recorder is at work in each profile."""
        from ..hermes.recorder_status import recorder_status

        return [recorder_status(each, self.settings.recorder_enabled) for each in self.profiles]

    def recorder_problems(self) -> list[str]:
        from ..hermes.recorder_status import recorder_problems

        return recorder_problems(self.profiles, self.settings)

    def has_recordings(self) -> bool:
        from ..hermes.plugin import DATABASE

        return any((profile.path / DATABASE).exists() for profile in self.profiles)

    def plan_recorder(self, files: Mapping[str, bytes]) -> "Plan":
        """Put the plugin's files into each profile and enable it, or bring it up to date."""
        from ..actions.recorder import install_plan

        plan = install_plan(self.profiles, files)
        if not self.settings.recorder_enabled:
            self._warn(["recorder_enabled is false, so the recorder will record nothing."])
        return plan

    def plan_recorder_removal(self, with_data: bool = False) -> "Plan":
        from ..actions.recorder import uninstall_plan
        from ..hermes.plugin import DATABASE

        plan = uninstall_plan(self.profiles, with_data)
        if self.has_recordings() and not with_data:
            plan.notes.append(f"{DATABASE} stays and is still read. --remove-data removes it.")
        return plan

    def dashboards(self, files: Mapping[str, bytes]) -> "list[DashboardStatus]":
        """Whether each profile has the dashboard's tab, and has it as in these files."""
        from ..hermes.dashboard_status import dashboard_status

        return [dashboard_status(profile, files) for profile in self.profiles]

    def plan_dashboard(self, files: Mapping[str, bytes]) -> "Plan":
        """Put the plugin's files into each profile with the tab on, or bring it up to date."""
        from ..actions.recorder import install_plan
        from ..hermes.plugin import DASHBOARD

        return install_plan(self.profiles, files, DASHBOARD)

    def plan_dashboard_removal(self) -> "Plan":
        from ..actions.recorder import dashboard_removal

        return dashboard_removal(self.profiles)

    def plan_skill(self) -> "Plan":
        """Add the skill with which an agent audits itself to the first profile."""
        from ..skill import install_plan

        return install_plan(self.profiles[0])

    def plan_skill_removal(self) -> "Plan":
        from ..skill import uninstall_plan

        return uninstall_plan(self.profiles[0])

    def suggestion_gate(self, scope: Scope | None = None, **where: Unpack[Where]) -> "Gate":
        """Whether it is time to ask the user's own model for suggestions."""
        from ..suggestions.round import gate_of

        return gate_of(*self._asked(scope, where, for_findings=True))

    def suggestion_round(
        self, gate: "Gate", scope: Scope | None = None, **where: Unpack[Where]
    ) -> "Round":
        """The question that `suggest` would send. This sends nothing."""
        from ..suggestions.round import prepare

        return prepare(*self._asked(scope, where, for_findings=True), gate)

    def suggest(self, round: "Round", seconds: float | None = None) -> "RoundResult":
        """Send the question through Hermes. What passes the checks joins the findings."""
        from ..suggestions.asking import SECONDS
        from ..suggestions.round import carry_out

        self.require_writable()
        return carry_out(self._ledger, round, seconds or SECONDS)

    def rules(self) -> list[RuleEntry]:
        """The mapping rules that `suggest` has added. Their numbers start at 1."""
        return list(read_rules(self.home).entries)

    def rules_log(self) -> Path:
        from ..suggestions import evolution

        return evolution.log_file(self.home)

    def revert_rule(self, number: int) -> None:
        """For good, and for every profile."""
        from ..suggestions import evolution

        self.require_writable()
        evolution.revert(self.home, number)

    def plan_lane(
        self, name: str, model: str, provider: str | None = None, clone: bool = True
    ) -> "Plan":
        """Make a lane's profile from the first profile."""
        from ..lanes.create import lane_plan

        return lane_plan(self.home, self.profiles[0], name, model, provider, clone)

    def lane_spend(self, scope: Scope | None = None, **where: Unpack[Where]) -> "LaneSpend":
        """What the lane that `profile` names spent, and what the main model would have cost."""
        from ..lanes.spend import spend_of

        return spend_of(*self._asked(scope, where), self.home, self.settings)

    def lane_assignment(self, errand: "Errand") -> "AbstractContextManager[Assignment]":
        """What a lane would be sent, and a scratch folder to work in. This sends nothing."""
        from ..lanes.errand import prepared

        return prepared(self.home, errand)

    def run_lane(self, assignment: "Assignment", turns: int | None, seconds: float) -> "Answer":
        """This calls the lane's provider, and Hermes stores the session."""
        self.require_writable()
        return assignment.ask(turns, seconds)

    def pipeline_savings(self) -> "Savings | None":
        """What the pipeline client has saved, in all."""
        from ..pipeline_savings import total_savings

        return total_savings(self.warnings)
