"""The Hermes skill with which an agent audits itself, and the plans that add and remove it."""

from importlib.resources import files

from ..actions.file import write_file
from ..actions.plan import Held, Plan
from ..actions.quarantine import quarantine
from ..hermes.home import Profile

FOLDER = "skills/hermes-lens"
FILE = f"{FOLDER}/SKILL.md"


def install_plan(profile: Profile) -> Plan:
    text = files(__name__).joinpath("SKILL.md").read_bytes()
    change = write_file(profile, FILE, text, "lets the agent audit its own spend")
    if change.before == text:
        return Plan("Install the skill", held=[change.held("It is installed already.")])
    notes = ["The skill calls `hermes-lens`, which must be on the PATH of Hermes's terminal."]
    if change.before is not None:
        notes.append("This replaces a different text. Undo brings that back.")
    return Plan("Install the skill", [change], notes=notes)


def uninstall_plan(profile: Profile) -> Plan:
    if not (profile.path / FOLDER).exists():
        return Plan("Remove the skill", held=[Held(profile.name, FOLDER, "It is not installed.")])
    return Plan("Remove the skill", [quarantine(profile, FOLDER, "the hermes-lens skill")])
