from pathlib import Path

import pytest

from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.settings import Settings, save_settings

from ..homes import HOUR, NOW, words
from .replies import advice, fill

RULES = [
    {"kind": "tool", "name": "recall_facts", "category": "memory"},
    {"kind": "section", "name": "# Recall Memory", "category": "memory"},
]


@pytest.fixture
def foreign(model, home):
    fill(home, 2, NOW - HOUR, tool="recall_facts")
    home.write("SOUL.md", "# About me\nKind.")
    prompt = f"# About me\nKind.{words(300)}\n# Recall Memory\n{words(200)}\n# Tool-use enforcement"
    home.sql("UPDATE sessions SET system_prompt = ?", prompt)


def figures(lens):
    report = lens.json("report")
    parts = {row["name"]: row["tokens"] for row in report["categories"]}
    assert sum(parts.values()) == report["totals"]["tokens"]
    return report["totals"], parts


def test_rules_move_tokens_between_categories_and_can_be_reverted(foreign, home, model, lens):
    totals, before = figures(lens)
    model.will(advice(rules=RULES))
    assert lens.json("suggest", "--yes")["rules"] == RULES
    assert '{"tool":["recall_facts"],"section":["# Recall Memory"]}' in model.questions[0]

    moved = figures(lens)
    assert moved[0] == totals and "memory" not in before and moved[1]["memory"] > 12_000
    ledger = Ledger(home.open(), Settings())
    (section, *_) = ledger.messages(Scope(category="memory", subject="# Recall Memory"))
    assert ledger.read_message(section).text.startswith("# Recall Memory")

    lens.json("rules", "--revert", 1)
    listed = lens.json("rules", "--revert", 2)
    assert figures(lens) == (totals, before)
    log = Path(listed["log"]).read_text()
    assert "rule 1 added: tool `recall_facts`" in log and "rule 2 reverted" in log
    assert "already" in lens("rules", "--revert", 2).stderr

    model.will(advice(rules=RULES))
    assert lens.json("suggest", "--yes", "--again")["rules"] == []


def test_only_a_rule_that_answers_the_question_is_kept(foreign, model, lens):
    unsound = [
        {"kind": "tool", "name": "terminal", "category": "memory"},
        {"kind": "tool", "name": "recall_facts", "category": "system_prompt"},
        {"kind": "tool", "name": "recall_facts", "category": "free"},
        {"kind": "section", "name": ".*", "category": "skills"},
        "all is memory",
    ]
    model.will(advice(rules=unsound))
    assert lens.json("suggest", "--yes")["rules"] == lens.json("rules")["rules"] == []


def test_evolve_rules_switches_it_off(foreign, model, lens):
    save_settings(evolve_rules=False)
    model.will(advice(rules=RULES))
    assert lens.json("suggest", "--yes")["rules"] == []
    assert "Recall Memory" not in model.questions[0]


def test_a_rule_of_all_profiles_is_not_reverted_for_one(foreign, home, model, lens):
    model.will(advice(rules=RULES))
    lens.json("suggest", "--yes")
    assert lens.json("rules", "--revert", 2, "--profile", "default")["rules"][1]["reverted"]
    home.profile("coder")
    for name in ("coder", "absent"):
        assert lens("rules", "--revert", 1, "--profile", name).exit_code
    assert not lens.json("rules")["rules"][0]["reverted"]
