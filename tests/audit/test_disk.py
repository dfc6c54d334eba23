import os

import pytest

from hermes_lens.data.hermes import storage

from ..actions.helpers import clutter, job, outputs, profile, snapshot


def planned(lens):
    result = lens.json("clean", "disk")
    return [{item["target"] for item in result[key]} for key in ("changes", "held")]


def test_cruft_goes_and_nothing_else(home, lens):
    clutter(home)
    for name in ("memories/MEMORY.md.bak.2.lock", "cron/output/aaa/notes.md", "skills/.archive/a"):
        home.write(name, "")
    os.utime(home.path / "cron/output/aaa/2026-11-11_07-00-00.md", (0, 0))  # names decide
    cruft = {
        "memories/MEMORY.md.bak.1",
        "cron/output/gone",
        "cron/output/aaa/2026-11-01_07-00-00.md",
    }
    assert planned(lens) == [cruft, set()]
    before = snapshot(home.path)
    report = lens("clean", "disk", "--yes", "--markdown").output
    assert "| Disk | orphaned folders | 1 | 0 |" in report
    assert len(before) - len(snapshot(home.path)) == 5
    assert "final" in lens("purge").output
    lens.json("undo", "--yes")
    assert snapshot(home.path) == before
    lens.json("clean", "disk", "--yes")
    assert lens.json("purge", "--yes")["files"] == 4
    assert "purged" in lens("undo", "--yes").stderr


def test_a_backup_with_the_only_copy_is_held_and_shown(home, lens):
    home.write("memories/MEMORY.md", "Never use the red door.")
    for stamp in "12":
        home.write(f"memories/MEMORY.md.bak.{stamp}", "use the red door.")
    home.write("memories/USER.md.bak.3", "茶".encode("gbk"))
    result = lens.json("clean", "disk", "--yes")
    assert not result["applied"] and len(result["held"]) == 3
    assert "use the red door." in result["held"][0]["why"]
    assert lens.json("clean", "disk", "--yes", "--only", "memories/MEMORY.md.bak.1")["applied"]


@pytest.mark.parametrize("jobs", [None, "", "{broken", [{"name": "no id"}], [job("a"), 7], '"x"'])
def test_no_folder_is_an_orphan_unless_the_jobs_are_known(home, lens, jobs):
    outputs(home, "gone", 2)
    if jobs is not None:
        home.write("cron/jobs.json", jobs)
    assert planned(lens) == [set(), {"cron/output/gone"}]


def test_folders_that_may_still_matter_are_held(home, lens):
    home.write("cron/jobs.json", [job("abcdef123456", context_from=["fed"])])
    for name in ("abcdef", "fed", "locked", "mixed"):
        outputs(home, name, 2)
    home.write("cron/output/locked/.run.lock", "")
    home.write("cron/output/mixed/data.db", "")
    home.write("cron/output/once/2026-12-19_07-00-00.md", "the reminder")
    assert planned(lens) == [
        set(),
        {f"cron/output/{n}" for n in ("fed", "locked", "mixed", "once")},
    ]


@pytest.mark.skipif(os.name == "nt", reason="links take a privilege")
def test_links_and_what_they_point_to_stay(home, lens, tmp_path):
    home.write("cron/jobs.json", [job("aaa")])
    outputs(home, "../../elsewhere", 12)
    outputs(home, "holder", 2)
    for name in ("aaa", "orphan", "holder/link"):
        (home.path / "cron/output" / name).symlink_to(home.path / "elsewhere")
    home.write("memories/MEMORY.md", "a")
    (home.path / "memories/MEMORY.md.bak.1").symlink_to(home.path / "memories/MEMORY.md")
    changes, held = planned(lens)
    assert not changes and len(held) == 5
    assert not lens.json("clean", "disk", "--yes", "--only", *held)["applied"]


@pytest.mark.parametrize("sample", [40_000, 1000])
def test_the_stores_parts_sum_to_it_and_images_are_sized(home, monkeypatch, sample):
    monkeypatch.setattr(storage, "_SAMPLE", sample)
    home.sql(
        "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 4000) INSERT INTO messages"
        " (content) SELECT iif(i % 10, printf('%100s', ''), ?) FROM n",
        "\0json:" + "A" * 4994,
    )
    parts = {part.name: part.size for part in storage.store_parts(profile(home))}
    assert sum(parts.values()) == home.store.stat().st_size
    assert parts["images"] == pytest.approx(2_000_000, rel=0.02)
    assert parts["messages"] == pytest.approx(360_000, rel=0.1)


def test_a_jobs_old_outputs_are_shown_and_named_as_one(home, lens):
    home.write("cron/jobs.json", {"jobs": [job("aaa"), job("bbb")]})
    for id in ("aaa", "bbb"):
        outputs(home, id, 25)
    assert "cron/output/aaa/ " in lens("audit").stdout
    words = ("clean", "--only", "cron/output/aaa/")
    assert "12 more like these" in lens(*words).stdout
    assert len(lens.json(*words, "--yes")["changes"]) == 15
    assert lens("clean", "--only", "cron/output").exit_code == 1
