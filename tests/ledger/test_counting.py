import json
import random
import shutil
import subprocess
import sys

import pytest

from hermes_lens.data import paths
from hermes_lens.data.ledger.indexing import refresh
from hermes_lens.data.replay import vocabulary
from hermes_lens.data.replay.calibration import Sample, fit_scale
from hermes_lens.data.replay.counting import Counter, Counting, estimate
from hermes_lens.data.replay.lazy_counter import LazyCounter, index_file, write_index
from hermes_lens.data.replay.scale import Pair, Scale

RNG = random.Random(0)
TEXTS = {
    "english": "The scheduler wakes once a minute and starts whichever jobs have come due. " * 20,
    "chinese": "调度器每分钟唤醒一次，并启动所有已经到期的任务，然后把结果写入日志文件。" * 20,
    "russian": "Планировщик просыпается раз в минуту и запускает задания, срок которых настал. "
    * 20,
    "json": json.dumps(
        [{"id": RNG.randrange(10**6), "state": "open", "tags": ["a"]} for _ in range(60)]
    ),
}


@pytest.fixture
def exact(shared, lens):
    assert (
        lens(
            "tokenizer", "install", "--from", shared / "tokenizer" / "o200k_base.tiktoken"
        ).exit_code
        == 0
    )
    return Counting(shared / "tokenizer" / "o200k_base.tiktoken")


@pytest.mark.parametrize("kind", TEXTS)
def test_the_estimate_is_near_the_count(exact, kind):
    text = TEXTS[kind].encode()
    assert estimate(text) == pytest.approx(Counter(exact).message(text, None), rel=0.2)


def test_sampling_is_near_the_count(exact):
    texts = [(TEXTS["json"] * RNG.randrange(1, 9)).encode() for _ in range(40)]
    whole, sampled = Counter(exact), Counter(exact._replace(sampled=True))
    counts = [sum(counter.message(text, "tool") for text in texts) for counter in (whole, sampled)]
    assert counts[1] == pytest.approx(counts[0], rel=0.05)


@pytest.mark.parametrize("name", ["v0.13", "v0.19"])
def test_a_sampled_store_gives_nearly_the_same_figures(exact, recorded, lens, monkeypatch, name):
    def figures():
        rows = lens.json("report", "--since", "all")["categories"]
        saved = lens.json("whatif", "--since", "all", "tool_output.max_lines=40")["saving"]
        return {row["name"]: row["tokens"] for row in rows}, saved["tokens"]

    recorded(name)
    whole, saved = figures()
    shutil.rmtree(paths.cache_dir())
    monkeypatch.setattr(refresh, "SAMPLED_ABOVE", 0)
    sampled, sampled_saved = figures()
    moved = sum(abs(sampled.get(category, 0) - tokens) for category, tokens in whole.items()) / 2
    assert 0 < moved < 0.015 * sum(whole.values())
    assert saved > 0 and sampled_saved == pytest.approx(saved, rel=0.05)


def test_a_long_run_of_spaces_and_special_tokens_are_just_text(exact):
    assert Counter(exact).message(b" " * 2_000_000 + b"<|endoftext|>", None) > 0


def test_another_file_is_refused_as_the_vocabulary(lens, tmp_path):
    (tmp_path / "other").write_text("YQ== 0\n")
    result = lens("tokenizer", "install", "--from", tmp_path / "other")
    assert (result.exit_code, "SHA-256" in result.stderr, vocabulary.is_installed()) == (
        1,
        True,
        False,
    )


def test_a_damaged_vocabulary_falls_back_to_estimates_and_says_so(home, lens):
    home.session().user().answer()
    vocabulary.location().parent.mkdir(parents=True)
    vocabulary.location().write_text("damaged")
    health = lens.json("health")
    assert (health["tokenizer"], "tokenizer install" in health["warnings"][0]) == (False, True)


def test_a_models_scale_is_fitted_for_each_script():
    pairs = [Pair(1.1 * (900 - wide) + 2.4 * wide, 900, wide) for wide in (0, 200, 500, 850)]
    scale = fit_scale([Sample("m", output=pair) for pair in pairs])
    assert scale[:2] == pytest.approx((1.1, 2.4), abs=0.06)


def test_unreported_reasoning_is_not_taken_for_a_scale():
    pairs = [Pair(400 + hidden, 400, 0) for hidden in (40, 300, 700, 1500)]
    assert fit_scale([Sample("m", output=pair) for pair in pairs]) == Scale()


def test_long_sessions_beside_short_ones_outweigh_what_the_answers_say():
    german = Pair(1500, 1000, 0)
    prompts = [Pair(9000 + 1.15 * size, size, 0) for size in (2000, 2100, 30_000, 50_000)]
    scale = fit_scale([Sample("m", prompt=prompt, output=german) for prompt in prompts])
    assert scale.plain == pytest.approx(1.15, abs=0.02)


@pytest.mark.parametrize("for_samples", [False, True])
def test_the_index_gives_the_counts_of_the_whole_vocabulary(exact, monkeypatch, for_samples):
    rng = random.Random(1)
    whole = vocabulary.exact_counter(exact.vocabulary, for_samples)
    monkeypatch.delattr(vocabulary, "exact_counter")  # so that only the index can answer
    write_index(exact.vocabulary)
    signs = [*"aAzZ09 '\t\n\r/=_sSſ\x1c\x85\xa0\u2028éǅ\u0301ʰ中あ²٣🙂\u200d", "'ll", "'RE", "   "]
    mixed = ["".join(rng.choices(signs, k=40)).encode() for _ in range(300)]
    count = LazyCounter(exact.vocabulary, for_samples)
    for text in (*(text.encode() for text in TEXTS.values()), *mixed, b"", b"cut \xe4\xb8"):
        assert count(text) == whole(text)


def test_a_damaged_index_or_an_unusual_word_is_left_to_the_whole_vocabulary(exact):
    whole = vocabulary.exact_counter(exact.vocabulary, False)
    write_index(exact.vocabulary)
    for text in (b"=" * 100_000, "a\U00031350b".encode()):
        assert LazyCounter(exact.vocabulary, False)(text) == whole(text)
    index_file().write_bytes(b"damaged" * 1000)
    assert LazyCounter(exact.vocabulary, False)(b"some words") == 2
    assert not index_file().exists()


def test_a_report_after_a_turn_loads_no_heavy_library_and_equals_a_rebuilt_one(exact, home, lens):
    chat = home.session().user().answer()
    lens.json("report")
    chat.user().tool("terminal", TEXTS["json"], command="ls").answer()
    probe = (
        "import sys; from hermes_lens.app.cli import cli;"
        "cli(['report', '--json'], standalone_mode=False);"
        "sys.exit(len({'sqlmodel', 'tiktoken'} & set(sys.modules)))"
    )
    refreshed = subprocess.run([sys.executable, "-c", probe], capture_output=True, check=True)
    shutil.rmtree(paths.cache_dir())
    assert json.loads(refreshed.stdout) == lens.json("report")
