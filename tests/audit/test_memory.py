import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.actions.cleanup import plan_rewrite
from hermes_lens.data.actions.engine import apply
from hermes_lens.data.actions.locks import locked
from hermes_lens.data.audit.audit import Audit
from hermes_lens.data.audit.memory import MemoryEntry
from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes.memory import join, split

from .test_memory_cases import CASES, faults

FILE = "memories/MEMORY.md"
ENTRIES = ["Tea at four.", "DONE: renewed the domain.", "See § 12 of the lease.", "Tea at four."]


def audit(home):
    return Audit(home.open().profiles, 48, [])


def follow(home, item):
    apply(home.open(), plan_rewrite(audit(home), "default", item.places, item.proposal), [])
    return split((home.path / FILE).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "saved",
    [str, lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: t + "\n\n"],
)
def test_yes_removes_exact_copies_and_nothing_else(home, lens, saved):
    path = home.write(FILE, saved(join(ENTRIES)))
    assert [item.kind for item in audit(home).memory] == ["duplicate", "stale"]
    result = lens.json("clean", "memory", "--yes")
    assert path.read_bytes().decode() == saved(join(ENTRIES[:3])).rstrip()
    assert "stale" in result["held"][0]["why"]
    assert {"area": "Memory", "name": "duplicates", "before": 1, "after": 0} in result["report"]
    lens.json("undo", "--yes")
    assert path.read_bytes().decode() == saved(join(ENTRIES))


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_text_that_does_not_decode_is_reported_and_left(home, lens, encoding):
    data = join(["用户喜欢茶", "用户喜欢茶"]).encode(encoding)
    path = home.write(FILE, data)
    (item,) = audit(home).memory
    assert item.kind == "drift" and "not UTF-8" in item.why and item.proposal is None
    assert not lens.json("clean", "memory", "--yes")["applied"]
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    "text",
    [
        "a\n\n§\n\nb",
        "a\n§ \nb",
        "a\n§\n§\nb",
        "# Notes\n\na\n\n## More\nb",
        "a " * 20 + "\n\nb" * 9,
    ],
)
def test_drift_is_repaired_without_losing_a_word(home, text):
    home.write("config.yaml", "memory: {memory_char_limit: 50}")
    home.write(FILE, text)
    item = audit(home).memory[0]
    assert item.kind == "drift"
    entries = follow(home, item)
    assert set(" ".join(entries).split()) == set(text.split()) - {"§"}
    assert (home.path / FILE).read_text(encoding="utf-8") == join(entries)
    assert len(entries) > 1 and max(map(len, entries)) <= 50


def test_the_limit_counts_characters(home):
    home.write("memories/USER.md", "茶。\n" * 450)
    assert "drift" not in {item.kind for item in audit(home).memory}


def test_a_paragraph_is_verbose_and_a_list_is_not():
    words = [f"word{number}" for number in range(70)]
    assert [item.kind for item in faults([" ".join(words)])] == ["verbose"]
    assert faults(["\n".join(words)]) == []


def test_a_merge_cuts_only_the_repeated_line(home):
    compound = "Infra:\n- Grafana runs on port 3000\n- Alerts go to the pager"
    home.write(FILE, join([compound, "Grafana dashboard: port 3000\nLunch is at noon."]))
    assert follow(home, audit(home).memory[0]) == (
        "Infra:\n- Alerts go to the pager",
        "Grafana dashboard: port 3000\nLunch is at noon.",
    )


def test_a_duplicate_across_the_two_files(home):
    home.write(FILE, "Prefers short answers in chat.")
    user = home.write("memories/USER.md", "Sam prefers short answers in chat.")
    assert follow(home, audit(home).memory[0]) == ()
    assert user.read_text() == "Sam prefers short answers in chat."


def test_a_rewrite_must_fit(home):
    home.write(FILE, join(["a", "b" * 1000]))
    for text, cause in (("c" * 1500, "its limit is 2,200"), ("c" * 3000, "Split it")):
        with pytest.raises(LensError, match=cause):
            plan_rewrite(audit(home), "default", [MemoryEntry(FILE, "a")], [text])


def test_what_the_agent_remembers_meanwhile_is_kept(home, lens):
    path = home.write(FILE, join(["a", "b", "c"]))
    plan = plan_rewrite(audit(home), "default", [MemoryEntry(FILE, "b")], ["B"])
    home.write(FILE, join(["a", "b", "c", "d"]))
    apply(home.open(), plan, [])
    home.write(FILE, path.read_text(encoding="utf-8") + "\n§\ne")
    lens.json("undo", "--yes")
    assert path.read_text(encoding="utf-8") == join("abcde")


def test_a_write_takes_hermess_lock(home, lens, monkeypatch):
    monkeypatch.setattr("hermes_lens.data.actions.locks.WAIT_SECONDS", 0)
    home.write(FILE, join("aa"))
    with locked(home.path / f"{FILE}.lock"):
        assert "locked by another program" in lens("clean", "memory", "--yes").stderr


def test_an_oversized_file_is_refused(home):
    home.write(FILE, "a" * 1_000_001)
    assert "larger than the limit" in audit(home).memory[0].why


PIECES = st.sampled_from(sorted({word for case in CASES for word in " ".join(case).split()}))
NOISE = st.sampled_from(["\n§\n", "\n", "§", "# ", ":", "。", ", ", "- ", "\x1c", "\u2028", "İ"])


@given(st.lists(PIECES | NOISE | st.text(max_size=3), max_size=40))
def test_any_text_can_be_audited(pieces):
    entries = split(" ".join(pieces))
    assert split(join(entries)) == entries
    for item in faults(entries):
        assert set(item.entries) <= set(entries)
