"""What Hermes sends again without storing it as text, billed by each vendor's rule."""

import json
import random
from collections import Counter

import pytest

from hermes_lens.data.lens import Lens

from .. import homes
from ..homes import DAY, NOW, Conversation

OVERHEAD = 5000


def words(count):
    """A word of the usual length, whose tokens the estimate from bytes gets right."""
    return homes.words(count, "word")


class Thinker(Conversation):
    """A model whose reasoning stays in its prompts for `keeps`: "none", "turn" or "all"."""

    def __init__(self, plain, keeps, stored, truth):
        self.__dict__ = plain.__dict__
        self.keeps, self.stored, self.truth, self.thoughts = keeps, stored, truth, 0

    def user(self, text="Please carry on."):
        if self.keeps == "turn":
            self.context, self.thoughts = self.context - self.thoughts, 0
            self.cached = 0
        return super().user(text)

    def answer(self, text="Done.", thinks=600, **columns):
        self.truth.update(prompts=self.context, thoughts=self.thoughts, schemas=OVERHEAD)
        self.truth.update(thinking=thinks)
        super().answer(text, **columns | self.stored(thinks))
        counted = 0 if self.stored is signed else thinks
        self.home.sql(
            "UPDATE sessions SET output_tokens = output_tokens + ?,"
            " reasoning_tokens = reasoning_tokens + ? WHERE id = ?",
            *(thinks, counted, self.id),
        )
        if self.keeps != "none":
            self.context, self.thoughts = self.context + thinks, self.thoughts + thinks
        return self


def echoed(thinks):
    return {"reasoning_content": words(thinks)}


def encrypted(thinks):
    item = {"type": "reasoning", "encrypted_content": "x" * 6 * thinks}
    return {"reasoning": "A summary.", "codex_reasoning_items": json.dumps([item])}


def signed(thinks):
    block = {"type": "thinking", "thinking": "A summary.", "signature": "x" * 6 * thinks}
    return {"reasoning": "A summary.", "reasoning_details": json.dumps([block])}


def thinking_home(home, model, keeps, stored):
    home.sql("ALTER TABLE messages ADD codex_reasoning_items TEXT")
    home.sql("ALTER TABLE messages ADD reasoning_details TEXT")
    truth = Counter()
    for number, turns in enumerate((0, 3, 0, 2, 0)):
        plain = home.session(at=NOW - DAY + 600 * number, model=model, overhead=OVERHEAD)
        chat = Thinker(plain, keeps, stored, truth)
        chat.user().answer(words(40))
        for _ in range(turns):
            chat.user()
            for _ in range(3):
                chat.tool("terminal", words(700))
            chat.answer(words(40))
    return truth


def subjects(lens, category):
    return {row.name: row.tokens for row in lens.group("subject", category=category)}


def categories(lens):
    return {row.name: row.tokens for row in lens.group("category")}


@pytest.mark.parametrize("keeps", ["none", "turn", "all"])
@pytest.mark.parametrize(
    ("model", "stored", "subject"),
    [
        ("deepseek-v4-pro", echoed, "earlier reasoning"),
        ("gpt-5.4", encrypted, "encrypted reasoning"),
    ],
)
def test_the_bills_decide_how_much_old_reasoning_is_carried(home, model, stored, subject, keeps):
    truth = thinking_home(home, model, keeps, stored)
    lens, two_points = Lens.open(), 0.02 * truth["prompts"]
    carried = subjects(lens, "history").get(subject, 0)
    assert carried == pytest.approx(truth["thoughts"], abs=two_points)
    assert categories(lens)["tool_schemas"] == pytest.approx(truth["schemas"], abs=two_points)
    assert categories(lens)["reasoning"] == truth["thinking"]


def test_anthropic_thinking_is_reasoning_though_hermes_counts_it_as_output(home):
    truth = thinking_home(home, "claude-opus-4-6", "none", signed)
    lens = Lens.open()
    assert categories(lens)["reasoning"] == pytest.approx(truth["thinking"], rel=0.03)
    assert lens.totals().reasoning == 0  # the counters stay as Hermes has them
    assert sum(categories(lens).values()) == lens.totals().tokens


def test_an_image_is_a_subject_of_its_own_and_no_tool_schema(home):
    for _ in range(3):
        home.session().user().answer()
    chat = home.session().user("What is this?\n[screenshot]")
    chat.context += 1500
    chat.tool("computer_use", "The screen:\n[screenshot]")
    chat.context += 1500
    for _ in range(4):
        chat.answer().user()
    lens = Lens.open()
    assert subjects(lens, "history")["images"] == pytest.approx(5 * 1500, rel=0.05)
    assert subjects(lens, "tool_results")["images"] == pytest.approx(4 * 1500, rel=0.05)
    assert categories(lens)["tool_schemas"] == pytest.approx(8 * OVERHEAD, rel=0.02)


def test_tools_that_were_added_later_are_not_spread_over_earlier_sessions(home):
    for day, overhead in ((20, 4000), (3, 16_000)):
        for number in range(6):
            chat = home.session(at=NOW - day * DAY + 600 * number, overhead=overhead).user()
            chat.tool("terminal", words(3000 * (number % 2))).answer()
    lens = Lens.open()
    for window, overhead in (({"until": "10d"}, 4000), ({"since": "10d"}, 16_000)):
        (schemas,) = lens.group("category", category="tool_schemas", **window)
        assert schemas.tokens == pytest.approx(12 * overhead, rel=0.04)


def working_home(home, seed):
    chance = random.Random(seed)
    for number in range(8):
        chat = home.session(at=NOW - DAY + 900 * number)
        for _ in range(chance.randint(1, 3)):
            chat.user(words(chance.randint(5, 200)))
            for _ in range(chance.randint(0, 4)):
                chat.tool("terminal", words(chance.randint(100, 6000)))
            chat.answer(words(chance.randint(20, 400)))
    count = "SELECT count(*) FROM messages WHERE session_id = sessions.id"
    home.sql(f"UPDATE sessions SET message_count = ({count})")
    return chance


def lose_rows(home, chance, condition="1"):
    rows = home.sql(f"SELECT id FROM messages WHERE {condition}")
    lost = [str(id) for (id,) in rows if chance.random() < 1 / 3]
    home.sql(f"DELETE FROM messages WHERE id IN ({', '.join(lost)})")


@pytest.mark.parametrize("seed", range(3))
def test_lost_rows_swell_no_category_where_one_chat_is_whole(home, seed):
    chance = working_home(home, seed)
    home.session("whole").user().answer()
    lens = Lens.open()
    whole, tokens = categories(lens), lens.totals().tokens
    assert not lens.misfit().poor
    lose_rows(home, chance, "session_id != 'whole'")

    damaged = categories(lens)
    assert sum(damaged.values()) == tokens
    assert damaged.pop("unattributed") > 0
    assert max(damaged[name] - whole[name] for name in damaged) < 0.03 * tokens


def test_a_poor_split_says_so_wherever_it_is_shown(home, lens, tmp_path):
    lose_rows(home, working_home(home, 0))
    dearest = lens.json("sessions")["sessions"][0]["id"]
    commands = [
        "report",
        "tools",
        "health",
        "whatif tool_output.max_bytes=4000",
        f"analyze {dearest}",
    ]
    for command in commands:
        answer = lens.json(*command.split())
        assert answer["misfit"]["poor"], command
        assert "recorder install" in answer["misfit"]["cure"]
        assert any("missing from Hermes's database" in line for line in answer["warnings"])
    assert "Where it went (unreliable breakdown)" in lens("report").stdout
    lens("report", "--html", tmp_path / "page.html")
    assert "The breakdown by category is unreliable" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_finding_that_rests_on_a_poor_split_says_so(home, lens, is_damaged):
    for _ in range(3):
        home.session().user().answer()
    chat = home.session("long").user(words(30_000))
    for _ in range(6):
        chat.tool("read_file", words(8000), path="/notes.md")
    chat.answer()
    if is_damaged:
        home.sql("DELETE FROM messages WHERE session_id = 'long' AND role = 'user'")
    (repeats,) = lens.json("findings", "--detectors", "dup")["findings"]
    assert bool(repeats["caution"]) == is_damaged
    assert ("Caution The breakdown" in lens("findings", repeats["id"]).stdout) == is_damaged
