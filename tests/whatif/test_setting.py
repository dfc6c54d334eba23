"""A new key is one class: whole, it works everywhere, and with a part missing it cannot exist."""

import subprocess
import sys

import pytest
import yaml
from pytest import approx

from hermes_lens.data.actions.engine import apply
from hermes_lens.data.actions.settings import plan_settings
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.hermes.version import V0_13
from hermes_lens.data.whatif.kinds import whole
from hermes_lens.data.whatif.setting import Setting
from hermes_lens.data.whatif.settings import SETTINGS
from tests.homes import words

from .helpers import chat, said, saving


def cut(self, said, kept, was):
    kept.chars = min(kept.chars, self.value)


PARTS = {
    "pattern": "trial.limit",
    "kind": whole(1),
    "default": 10**6,
    "since": V0_13,
    "assumptions": ("It is only a trial.",),
    "steps": (),
    "reach": lambda self, sessions, was: sessions.by_spend(),
}
RULE = {"resize": cut, "tool": "web_*"}


def carried(lens):
    return next(
        r["tokens"] for r in lens.json("report")["categories"] if r["name"] == "tool_results"
    )


@pytest.fixture
def register():
    count = len(SETTINGS)
    yield lambda **rule: SETTINGS.append(type("Trial", (Setting,), PARTS | rule))
    del SETTINGS[count:]


@pytest.mark.parametrize("part", [*PARTS, *RULE])
def test_a_class_that_lacks_a_part_fails_where_it_is_defined(part):
    rest = {name: value for name, value in (PARTS | RULE).items() if name != part}
    named = "a replay rule" if part == "resize" else f"`{part}`"
    with pytest.raises(
        TypeError, match=f"^The setting Trial lacks {named}[^`]*(`resize` needs.)?$"
    ):
        type("Trial", (Setting,), rest)


def test_a_new_key_is_listed_replayed_and_written(home, lens, register):
    page = words(10_000)
    home.session().user().tool("web_extract", page).answer()
    home.session().user().tool("search_files", page).answer()
    assert lens.json("whatif", "trial.limit=5")["ignored"]
    register(**RULE)
    assert "trial.limit" in lens("whatif").stdout
    half = f"trial.limit={len(page) // 2}"
    assert saving(lens, half)["tokens"] == approx(carried(lens) / 4, rel=0.02)
    assert "It is only a trial." in said(lens, half)
    found = find_home(home.path)
    apply(found, plan_settings(found.profiles[0], ["trial.limit=7"], "Try"), [])
    assert yaml.safe_load((home.path / "config.yaml").read_text())["trial"] == {"limit": 7}


def test_a_rule_can_leave_out_calls(home, lens, register):
    chat(home, 5)
    register(skipped=lambda self, conversation: range(self.value, len(conversation.steps)))
    answer = lens.json("whatif", "trial.limit=3")
    assert (answer["before"]["calls"], answer["after"]["calls"]) == (5, 3)


def test_the_findings_alone_know_when_a_replayed_key_came():
    code = (
        "import hermes_lens.data.findings.find\n"
        "from hermes_lens.data.hermes.version import V0_16, V0_19\n"
        "print([r.obeys('auxiliary.background_review.model') for r in (V0_16, V0_19)])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[False, True]\n"
