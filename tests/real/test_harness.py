import sqlite3
from contextlib import closing

import pytest

from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes.command import run_hermes
from hermes_lens.data.hermes.home import find_home

from .provider import use


def test_hermes_stores_what_the_provider_billed_for_the_profile_that_we_name(any_hermes, provider):
    hermes = any_hermes
    (hermes.home / "profiles" / "other").mkdir(parents=True)
    hermes.write("active_profile", "other")
    (hermes.work / "a.txt").write_text("a rare word")
    provider.script(use("read_file", path="a.txt"), "It is short.")

    words = ["chat", "-Q", "-t", "file", "-q", "Read a.txt"]
    done = run_hermes(find_home().profile("default"), words, seconds=300, cwd=hermes.work)

    assert done.stdout.strip().endswith("It is short.")
    assert "a rare word" in provider.of_kind("main")[1].text
    with closing(sqlite3.connect(hermes.home / "state.db")) as store:
        stored = store.execute(
            "SELECT input_tokens + cache_read_tokens + output_tokens FROM sessions"
        ).fetchall()
    assert stored == [(sum(request.tokens for request in provider.of_kind("main")),)]
    assert not hermes.refused_log.exists()


def test_a_refusal_comes_back_in_the_words_of_hermes(hermes):
    with pytest.raises(LensError, match=r"`hermes profile` failed: .*absent"):
        run_hermes(find_home().profile("default"), ["profile", "show", "absent"], seconds=300)
